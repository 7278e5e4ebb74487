thread_sources = files(
  'thread.c', 'thread_exec.c', 'thread_watch.c',
)
thread_needs = [run_dep]
thread_dep = declare_dependency(
  link_with: static_library('thread', thread_sources, dependencies: thread_needs),
  dependencies: thread_needs)
