helpers += {'postern-capture': {
  'sources': files(
    'busy_files.c',
    'context.c', 'fetched.c', 'main.c', 'other_refs.c', 'result.c', 'run_repo.c', 'sizes.c',
    'staging.c', 'uncommitted_files.c', 'work_trees.c',
  ),
  'dependencies': plumbing_dep,
}}
