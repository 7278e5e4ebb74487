summary_sources = files(
  'change.c', 'lines.c', 'next_steps.c', 'published.c', 'results.c', 'summary.c', 'sync.c', 'traffic.c',
)
summary_needs = [state_dep]
summary_dep = declare_dependency(
  link_with: static_library('summary', summary_sources, dependencies: summary_needs),
  dependencies: summary_needs)
