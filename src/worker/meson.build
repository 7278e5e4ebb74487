helpers += {'postern-worker': {
  'sources': [cli_words, files('attempt.c', 'conduct.c', 'conduct_thread.c', 'main.c', 'redact.c',
    'report.c', 'step.c', 'conduits.c', 'probe.c', 'watch.c', 'worker.c')],
  'dependencies': [run_dep, remote_client_dep],
}}
