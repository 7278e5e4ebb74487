gate_client_dep = declare_dependency(
  link_with: static_library('gate-client', 'client.c', 'secrets/scan_client.c',
    dependencies: model_dep),
  dependencies: model_dep)

pcre2 = dependency('libpcre2-8', include_type: 'system')
vectorscan = dependency('libhs', include_type: 'system')

secret_rules = custom_target('secret-rules',
  input: data_dir / 'secret-rules.json', output: 'secret_rules.c',
  command: [
    executable('rules-compile', 'secrets/rules_compile.c', 'secrets/keywords.c',
      dependencies: [base_dep, pcre2, vectorscan]),
    '@INPUT@',
  ],
  capture: true)

gate_filter = custom_target('gate-filter', output: 'gate_filter.c',
  command: executable('filter-rules', 'filter_rules.c', dependencies: filter_compile_dep),
  capture: true)

# A database loads only in the very version of the library that compiled it. So the run time is
# linked in, or else the scanner must be able to compile the database again.
hs_runtime = cc.find_library('hs_runtime', static: true, required: false)
gate_needs = [confine_dep, model_dep, pcre2, dependency('zlib'), cc.find_library('m')]
if hs_runtime.found()
  gate_needs += [hs_runtime, vectorscan.partial_dependency(compile_args: true, includes: true)]
else
  gate_needs += declare_dependency(dependencies: vectorscan, compile_args: '-DVECTORSCAN_IS_SHARED')
endif
gate_sources = files(
  'attributes.c', 'change_size.c', 'confine.c', 'diff.c', 'history.c', 'judge.c', 'leaks.c',
  'links.c', 'object.c', 'pack.c', 'paths.c', 'repo.c', 'report.c',
  'secrets/checks.c', 'secrets/decode.c', 'secrets/keywords.c', 'secrets/scanner.c',
  'secrets/sweep.c',
)
gate_dep = declare_dependency(
  link_with: static_library('gate', gate_sources, secret_rules, gate_filter,
    embed.process(data_dir / 'protected-paths.json'),
    dependencies: gate_needs),
  dependencies: gate_needs)

helpers += {'postern-gate': {'sources': files('main.c'), 'dependencies': gate_dep}}
helpers += {'postern-scan': {'sources': files('secrets/scan_main.c'), 'dependencies': gate_dep}}
