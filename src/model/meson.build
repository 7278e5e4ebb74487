model_sources = files(
  'attempt_outcome.c', 'codec.c', 'command_status.c', 'effect.c', 'observer.c', 'order.c',
  'queue_status.c', 'record.c', 'record_facts.c', 'run_kind.c', 'run_options.c', 'run_spec.c',
  'run_status.c', 'verdict.c',
)
model_needs = [policy_dep]
model_dep = declare_dependency(
  link_with: static_library('model', model_sources, dependencies: model_needs),
  dependencies: model_needs)
