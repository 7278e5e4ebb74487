change_sources = files(
  'agent_history.c',
  'applying.c', 'collect.c', 'comparison.c', 'conversation.c', 'sqlite_log.c',
  'delivery.c', 'export.c', 'export_path.c', 'judgement.c', 'kept.c',
  'live_change.c', 'push_repo.c', 'recovery.c', 'tree_copy.c', 'undo.c', 'upstreams.c', 'worktree_rescue.c',
  'commits/branch.c', 'commits/commit_list.c', 'commits/diff.c', 'commits/fuzzy_renames.c',
  'commits/lines.c', 'commits/merge.c', 'commits/moves.c', 'commits/replay.c',
  'commits/selection.c', 'commits/signing.c', 'commits/text_merge.c', 'commits/user_edits.c',
  'commits/versions.c',
  'work_tree/applied.c', 'work_tree/apply.c', 'work_tree/apply_plan.c', 'work_tree/branch_move.c',
  'work_tree/file_version.c', 'synced_base.c',
  'work_tree/held_back.c', 'work_tree/install.c', 'work_tree/journal.c', 'work_tree/obstacles.c',
  'work_tree/rebase.c', 'work_tree/restore.c', 'work_tree/side_effects.c',
)
change_needs = [cache_dep, credentials_dep]
change_dep = declare_dependency(
  link_with: static_library('change', change_sources, dependencies: change_needs),
  dependencies: change_needs)
