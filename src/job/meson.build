helpers += {'postern-job': {
  'sources': files(
    'job.c', 'main.c', 'steps.c', 'thread_steps.c',
  ),
  'dependencies': [reviewer_dep, thread_dep],
}}
