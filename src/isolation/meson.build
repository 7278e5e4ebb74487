isolation_sources = files(
  'backend.c', 'machine_spec.c', 'own_kernel.c', 'requirements.c',
  'backends/gvisor.c', 'backends/initramfs.c', 'backends/local.c', 'backends/qemu.c',
  'backends/vm.c',
)
isolation_needs = [policy_dep, sandbox_dep]
isolation_dep = declare_dependency(
  link_with: static_library('isolation', isolation_sources, dependencies: isolation_needs),
  dependencies: isolation_needs)

link_sources = files(
  'link/link.c', 'link/stream.c',
)
link_needs = [sandbox_dep]
link_dep = declare_dependency(
  link_with: static_library('link', link_sources, dependencies: link_needs),
  dependencies: link_needs)

helpers += {'postern-vm-host': {
  'sources': files('host/main.c'),
  'dependencies': [isolation_dep, link_dep],
}}
helpers += {'postern-guest': inside + {
  'sources': link_sources + files(
    'machine_spec.c',
    'guest/boot.c', 'guest/edge_ports.c', 'guest/guest_limits.c', 'guest/main.c',
  ),
  'dependencies': [sandbox_guest_dep],
}}
