# What postern and postern-capture share.
plumbing_dep = declare_dependency(
  link_with: static_library('plumbing', 'bare.c', 'entries.c', 'index_edits.c',
    'index_file.c', 'view_notes.c', 'work_tree.c', dependencies: base_dep),
  dependencies: base_dep)

# From the user's repository into a run.
inward = files('base_files.c', 'checkout.c', 'file_cache.c', 'file_stamp.c', 'include.c',
  'layer.c', 'pool.c', 'private_git.c', 'refs.c', 'repository.c', 'snapshot.c', 'status.c',
  'store.c', 'store_draft.c', 'supplied.c', 'tags.c', 'work_view.c', 'workspace.c',
  'workspace_create.c')

# From a run to a change set.
outward = files('captured.c', 'drafts.c', 'kept_files.c', 'lines.c', 'lookalikes.c',
  'merge.c', 'moves.c', 'replay.c', 'survey.c', 'workspace_jobs.c')

# From a change set into the user's work tree.
into_work_tree = files('applied.c', 'apply.c', 'apply_plan.c', 'branch_move.c', 'diff.c',
  'hazards.c', 'held_back.c', 'install.c', 'journal.c', 'location.c', 'obstacles.c', 'rebase.c',
  'restore.c', 'selection.c', 'text_merge.c')

# From a change set to a branch.
onto_branch = files('branch.c', 'signing.c')

workspace_dep = declare_dependency(
  link_with: static_library('workspace', embed.process('../../data/lfs-filter.sh'),
    inward, outward, into_work_tree, onto_branch,
    dependencies: [plumbing_dep, policy_dep, sandbox_dep]),
  dependencies: [plumbing_dep, policy_dep, sandbox_dep])
