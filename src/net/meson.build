curl = dependency('libcurl', version: '>=7.81', include_type: 'system')

net_sources = files(
  'https.c', 'settings.c',
)
net_needs = [policy_dep, curl]
net_dep = declare_dependency(
  link_with: static_library('net', net_sources, dependencies: net_needs),
  dependencies: net_needs)

rs256_needs = [policy_dep, dependency('libcrypto', version: '>=3.0', include_type: 'system')]
rs256_dep = declare_dependency(
  link_with: static_library('rs256', 'rs256.c', dependencies: rs256_needs),
  dependencies: rs256_needs)
