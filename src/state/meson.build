state_sources = files(
  'approval.c', 'artifacts.c', 'cleanup.c', 'credential_control.c', 'full_disk.c',
  'gate_settings.c', 'ledger.c', 'operator_config.c', 'output_log.c', 'record_file.c',
  'run_lookup.c', 'state.c', 'tally_file.c', 'config_save.c', 'late_rules.c',
  'thread_files.c', 'run_connection.c', 'trusted_grants.c', 'undo_log.c',
  'run_names.c',
)
state_needs = [edge_client_dep, gate_client_dep, workspace_dep]
state_dep = declare_dependency(
  link_with: static_library('state', state_sources, dependencies: state_needs),
  dependencies: state_needs)
