helpers += {'postern-job': {
  'sources': files('job.c', 'main.c', 'steps.c', 'thread_steps.c'),
  'dependencies': run_dep,
}}
