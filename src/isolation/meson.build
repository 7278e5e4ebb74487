isolation_dep = declare_dependency(
  link_with: static_library('isolation', 'backend.c', 'enclosure.c', 'equipment.c', 'local.c',
    'order.c', dependencies: [policy_dep, sandbox_dep]),
  dependencies: [policy_dep, sandbox_dep])

link_sources = files('lane.c', 'link.c')
link_dep = declare_dependency(
  link_with: static_library('link', link_sources, dependencies: sandbox_dep),
  dependencies: sandbox_dep)

helpers += {
  'postern-ferry': {
    'sources': files('ferry.c', 'initramfs.c', 'machine_gvisor.c', 'machine_vm.c'),
    'dependencies': [isolation_dep, link_dep],
  },
  'postern-guest': inside + {
    'sources': [link_sources, sandbox_filters, files('boot.c', 'guest.c', 'guest_limits.c', 'inlets.c', 'order.c',
      '../sandbox/exec_service.c', '../sandbox/filter.c', '../sandbox/identity.c',
      '../sandbox/loopback.c', '../sandbox/mount_plan.c', '../sandbox/socket_service.c',
      '../sandbox/terminal.c', '../sandbox/threshold.c')],
    'dependencies': inside_dep,
  },
}
