relay_filter = custom_target('relay-filter', output: 'relay_filter.c', capture: true,
  command: executable('relay-filter-rules', 'filter_rules.c', dependencies: filter_compile_dep))

helpers += {'postern-relay': {
  'sources': files('main.c') + [relay_filter],
  'dependencies': [http_dep, confine_dep, socket_service_dep],
}}
