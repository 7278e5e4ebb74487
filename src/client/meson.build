client_sources = files(
  'client.c',
)
client_needs = [base_dep, curl]
client_dep = declare_dependency(
  link_with: static_library('client', client_sources, dependencies: client_needs),
  dependencies: client_needs)
