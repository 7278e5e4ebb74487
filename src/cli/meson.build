cli_sources = files(
  'chosen_run.c', 'exposure.c', 'follow_up.c', 'ignored.c', 'main.c', 'progress.c', 'run_flags.c',
  'exit_prompt.c', 'setting_flags.c', 'thread_start.c',
  'live_run.c', 'runs/cmd_allow.c',
  'chosen_result.c', 'run_table.c',
  'runs/cmd_approve.c', 'runs/cmd_changes.c', 'runs/cmd_export.c', 'runs/cmd_log.c',
  'runs/cmd_publish.c', 'runs/cmd_review.c', 'runs/cmd_run.c', 'runs/cmd_runs.c',
  'runs/cmd_sync.c', 'runs/cmd_thread.c', 'runs/cmd_undo.c',
  'runs/cmd_diff.c', 'runs/cmd_ls.c', 'runs/cmd_resume.c', 'runs/cmd_rm.c',
  'tools/cmd_cache.c', 'tools/cmd_connection.c', 'tools/cmd_credential.c', 'tools/cmd_doctor.c',
  'tools/cmd_gate.c', 'tools/cmd_mcp.c', 'tools/cmd_policy.c', 'tools/cmd_scan.c',
  'tools/cmd_secret.c', 'tools/cmd_selftest.c', 'tools/cmd_trust.c', 'tools/pre_push.c',
  'tools/store_flags.c',
)
