cache_sources = files(
  'cache.c', 'installed.c', 'mirror.c', 'oci_layout.c', 'root_store.c', 'warm_list.c',
)
cache_needs = [state_dep, vault_client_dep]
cache_dep = declare_dependency(
  link_with: static_library('cache', cache_sources, dependencies: cache_needs),
  dependencies: cache_needs)
