curl = dependency('libcurl', version: '>=7.81', include_type: 'system')

net_sources = files(
  'https.c', 'settings.c',
)
net_needs = [policy_dep, curl]
net_dep = declare_dependency(
  link_with: static_library('net', net_sources, dependencies: net_needs),
  dependencies: net_needs)
