model_sources = files(
  'attempt_outcome.c', 'command_status.c', 'queue_status.c', 'run_kind.c',
)
model_needs = [policy_dep]
model_dep = declare_dependency(
  link_with: static_library('model', model_sources, dependencies: model_needs),
  dependencies: model_needs)
