# For the build-time programs that print a filter; use them with custom_target(capture: true).
filter_compile_dep = declare_dependency(
  link_with: static_library('filter-compile', 'filter_compile.c',
    include_directories: src, dependencies: [glib, seccomp]),
  include_directories: src, dependencies: [glib, seccomp])

confine_dep = declare_dependency(
  link_with: static_library('confine', 'filter.c', 'landlock.c', dependencies: base_dep),
  dependencies: base_dep)

sandbox_filters = custom_target('sandbox-filters', output: 'sandbox_filters.c', capture: true,
  command: executable('print-sandbox-filters', 'syscalls.c', dependencies: filter_compile_dep))

configure_file(output: 'inside_config.h', configuration: {
  'INSIDE_IS_STATIC': inside_is_static.to_int(),
  'INSIDE_LIBRARIES_DIR': '"@0@"'.format(inside_libraries_dir),
  'INSIDE_LOADER': '"@0@"'.format(inside_loader),
})

sandbox_dep = declare_dependency(
  link_with: static_library('sandbox',
    'cgroup.c', 'disk_watch.c', 'identity.c', 'job.c', 'loopback.c', 'memory_watch.c',
    'mount_plan.c', 'mount_tree.c', 'resources.c', 'sandbox.c', 'socket_service.c',
    'exec_service.c', 'system_root.c', 'systemd_scope.c', 'terminal.c', 'threshold.c',
    'toolchains.c', 'walls.c', sandbox_filters,
    'inside_libraries.c', 'own_root.c', 'tmpfs_roots.c',
    embed.process('../../data/system-paths.json', '../../data/toolchains.json'),
    dependencies: confine_dep),
  dependencies: confine_dep)

helpers += {'postern-init': inside + {
  'sources': files('init.c', 'exec_service.c', 'socket_service.c'), 'include_directories': src}}
