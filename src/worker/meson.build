helpers += {'postern-worker': {
  'sources': files(
    'attempt.c', 'attempt_run.c', 'attempt_thread.c', 'claims.c', 'main.c', 'perform.c',
    'preview_tunnels.c', 'probe.c', 'redact.c', 'report.c', 'step.c', 'watch.c',
  ),
  'dependencies': [client_dep, state_dep, term_dep, dependency('threads')],
}}
