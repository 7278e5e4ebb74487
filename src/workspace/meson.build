# What postern and postern-capture share.
plumbing_dep = declare_dependency(
  link_with: static_library('plumbing', 'bare.c', 'entries.c', 'index_file.c', 'work_tree.c',
    dependencies: base_dep),
  dependencies: base_dep)

workspace_dep = declare_dependency(
  link_with: static_library('workspace',
    'apply.c', 'base_files.c', 'branch.c', 'checkout.c', 'diff.c', 'hazards.c', 'include.c',
    'install.c',
    'layer.c', 'merge.c', 'pool.c', 'private_git.c', 'repository.c', 'snapshot.c', 'store.c',
    'survey.c', 'tags.c', 'workspace.c', 'workspace_jobs.c',
    dependencies: [plumbing_dep, policy_dep, sandbox_dep]),
  dependencies: [plumbing_dep, policy_dep, sandbox_dep])

helpers += {'postern-capture': {
  'sources': files('capture_main.c', 'leftovers.c', 'run_git.c'),
  'dependencies': plumbing_dep,
}}
