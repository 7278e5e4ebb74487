# For the build-time programs that print a filter; use them with custom_target(capture: true).
filter_compile_dep = declare_dependency(
  link_with: static_library('filter-compile', 'confine/filter_compile.c',
    include_directories: src, dependencies: [glib, seccomp]),
  include_directories: src, dependencies: [glib, seccomp])

confine_dep = declare_dependency(
  link_with: static_library('confine', 'confine/filter.c', 'confine/landlock.c',
    dependencies: base_dep),
  dependencies: base_dep)

sandbox_filters = custom_target('sandbox-filters', output: 'sandbox_filters.c', capture: true,
  command: executable('print-sandbox-filters', 'confine/syscalls.c',
    dependencies: filter_compile_dep))

configure_file(output: 'inside_config.h', configuration: {
  'INSIDE_IS_STATIC': inside_is_static.to_int(),
  'INSIDE_LIBRARIES_DIR': '"@0@"'.format(inside_libraries_dir),
  'INSIDE_LOADER': '"@0@"'.format(inside_loader),
})

socket_service_sources = files('init/socket_service.c')
socket_service_needs = [base_dep]
socket_service_dep = declare_dependency(
  link_with: static_library('socket-service', socket_service_sources, dependencies: socket_service_needs),
  dependencies: socket_service_needs)

sandbox_sources = files(
  'child_setup.c', 'identity.c', 'job.c', 'loopback.c', 'sandbox.c', 'start_init.c', 'terminal.c',
  'mounts/mount_removal.c', 'mounts/user_overlay.c',
  'init/exec_service.c', 'init/file_service.c', 'late_port.c',
  'limits/cgroup.c', 'limits/disk_watch.c', 'limits/memory_watch.c', 'limits/resources.c',
  'limits/systemd_scope.c',
  'mounts/credential_files.c', 'mounts/inside_libraries.c',
  'mounts/mount_plan.c', 'mounts/mount_tree.c', 'mounts/own_root.c',
  'mounts/system_root.c', 'mounts/tmpfs_roots.c', 'mounts/toolchains.c',
  'mounts/version_pins.c', 'mounts/virtual_environments.c',
)
sandbox_needs = [confine_dep, socket_service_dep]
sandbox_dep = declare_dependency(
  link_with: static_library('sandbox', sandbox_sources, sandbox_filters,
    embed.process(data_dir / 'system-paths.json', data_dir / 'toolchains.json'),
    embed.process(data_dir / 'credential-files.txt'),
    dependencies: sandbox_needs),
  dependencies: sandbox_needs)

# What postern-guest needs to start init. Programs that run inside have compiler flags of their own.
sandbox_guest_dep = declare_dependency(
  link_with: static_library('sandbox-guest', sandbox_filters,
    'confine/filter.c', 'identity.c', 'init/exec_service.c', 'init/file_service.c', 'init/socket_service.c', 'loopback.c',
    'mounts/mount_plan.c', 'start_init.c', 'terminal.c',
    dependencies: inside_dep, override_options: ['b_sanitize=none']),
  dependencies: inside_dep)

helpers += {'postern-init': inside + {
  'sources': files('init/init.c', 'init/exec_service.c', 'init/file_service.c', 'init/socket_service.c'),
  'include_directories': src,
}}
