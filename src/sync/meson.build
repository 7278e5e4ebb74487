sync_sources = files('carry.c', 'live_apply.c', 'run_files.c', 'user_state.c')
sync_needs = [cache_dep, change_dep, summary_dep]
sync_dep = declare_dependency(
  link_with: static_library('sync', sync_sources, dependencies: sync_needs),
  dependencies: sync_needs)

helpers += {'postern-sync': {
  'sources': files('main.c', 'tree_watch.c'),
  'dependencies': sync_dep,
}}
