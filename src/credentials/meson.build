credentials_sources = files(
  'connection.c', 'google_token.c', 'local_source.c', 'read_token.c', 'renewal.c', 'run_secrets.c',
  'server_source.c', 'stored_secrets.c',
)
credentials_needs = [state_dep, vault_client_dep]
credentials_dep = declare_dependency(
  link_with: static_library('credentials', credentials_sources, dependencies: credentials_needs),
  dependencies: credentials_needs)

helpers += {'postern-sign': {'sources': files('sign_main.c'), 'dependencies': [rs256_dep]}}
