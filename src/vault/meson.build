vault_client_dep = declare_dependency(
  link_with: static_library('vault-client', 'client.c', 'store_file.c', dependencies: forge_client_dep),
  dependencies: forge_client_dep)

vault_keys_needs = [net_dep, dependency('libsodium', include_type: 'system')]
vault_keys_dep = declare_dependency(
  link_with: static_library('vault-keys', 'keys.c', 'kms.c', 'seal.c', dependencies: vault_keys_needs),
  dependencies: vault_keys_needs)

helpers += {'postern-vault': {
  'sources': files('main.c', 'run_values.c'),
  'dependencies': [vault_client_dep, vault_keys_dep],
}}
