run_sources = files(
  'assembly.c', 'closing.c', 'context.c', 'internal_run.c', 'post_run.c', 'prepare.c', 'run.c',
  'remembering.c', 'setup.c',
  'inside/agent_programs.c',
  'inside/ca_trust.c', 'inside/contents.c', 'inside/java_keystore.c', 'inside/sockets.c',
  'inside/tool_caches.c', 'inside/user_mounts.c', 'inside/visible_limits.c',
  'monitor/console.c', 'monitor/escape_prompt.c', 'monitor/notice_board.c',
  'monitor/allow_service.c', 'monitor/budget.c', 'monitor/obstacles.c',
  'monitor/approval_service.c', 'monitor/door_push.c', 'monitor/forge_monitor.c',
  'monitor/live_sync.c',
  'monitor/limit_report.c', 'monitor/streams.c', 'monitor/supervise.c',
  'monitor/run_service.c',
  'monitor/github/api_writes.c',
  'inside/package_caches.c', 'plan/dependencies.c',
  'plan/base_policy.c', 'plan/continuation.c', 'plan/parts.c', 'plan/run_policy.c',
  'plan/conversation_search.c', 'plan/registry_logins.c', 'plan/saved_options.c',
)
run_needs = [cache_dep, isolation_dep, personal_dep, publish_dep,
  reader_client_dep, sync_dep, dependency('threads')]
run_dep = declare_dependency(
  link_with: static_library('run', run_sources,
    embed.process(data_dir / 'setup-inputs.txt'),
    dependencies: run_needs),
  dependencies: run_needs)
