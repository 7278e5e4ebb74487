helpers += {'postern-capture': {
  'sources': files('fetched.c', 'job.c', 'leftovers.c', 'main.c', 'result.c', 'run_git.c',
    'side_refs.c', 'sizes.c', 'staging.c', 'work_trees.c'),
  'dependencies': plumbing_dep,
}}
