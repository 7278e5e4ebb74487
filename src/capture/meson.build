helpers += {'postern-capture': {
  'sources': files('fetched.c', 'context.c', 'uncommitted_files.c', 'main.c', 'result.c', 'run_repo.c',
    'other_refs.c', 'sizes.c', 'staging.c', 'work_trees.c'),
  'dependencies': plumbing_dep,
}}
