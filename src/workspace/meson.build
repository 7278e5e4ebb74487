# What postern and postern-capture share.
plumbing_sources = files(
  'capture.c', 'git/bare.c', 'git/entries.c', 'git/index_edits.c', 'git/index_file.c',
  'git/linked_worktree.c', 'git/view_info.c', 'git/work_tree.c',
)
plumbing_needs = [base_dep]
plumbing_dep = declare_dependency(
  link_with: static_library('plumbing', plumbing_sources, dependencies: plumbing_needs),
  dependencies: plumbing_needs)

workspace_sources = files(
  'base_files.c', 'captured.c', 'checkout.c', 'include.c', 'kept_files.c', 'layer.c',
  'location.c', 'pool.c', 'private_git.c', 'repository.c', 'touched_paths.c', 'workspace.c',
  'workspace_create.c', 'workspace_jobs.c', 'workspace_state.c',
  'dependency_folders.c', 'folders.c',
  'store/external_content.c', 'store/file_cache.c', 'store/file_stamp.c', 'store/refs.c',
  'store/snapshot.c', 'store/status.c', 'store/store.c', 'store/store_dir.c', 'store/synced_view.c', 'store/tags.c',
  'store/view_builder.c', 'store/work_view.c', 'layer_git.c',
)
workspace_needs = [plumbing_dep, model_dep, sandbox_dep]
workspace_dep = declare_dependency(
  link_with: static_library('workspace', workspace_sources,
    embed.process(data_dir / 'lfs-filter.sh'),
    dependencies: workspace_needs),
  dependencies: workspace_needs)
