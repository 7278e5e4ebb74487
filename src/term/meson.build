term_sources = files(
  'approvals.c', 'command.c', 'findings.c', 'isolation_flags.c', 'option_flags.c', 'layout.c',
  'pager.c', 'print.c', 'question.c', 'sarif.c', 'severity.c', 'switches.c', 'value_input.c',
)
term_needs = [summary_dep]
term_dep = declare_dependency(
  link_with: static_library('term', term_sources,
    embed.process(data_dir / 'examples.txt'),
    dependencies: term_needs),
  dependencies: term_needs)
