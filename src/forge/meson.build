forge_client_dep = declare_dependency(
  link_with: static_library('forge-client', 'client.c', dependencies: policy_dep),
  dependencies: policy_dep)

curl = dependency('libcurl', version: '>=7.81', include_type: 'system')
forge_api_dep = declare_dependency(
  link_with: static_library('forge-api', 'api.c', 'https.c', 'reach.c',
    dependencies: [policy_dep, curl]),
  dependencies: [policy_dep, curl])

helpers += {'postern-forge': {
  'sources': files('app_key.c', 'main.c', 'pulls.c', 'reviews.c', 'token.c', 'topics.c',
    'transport.c'),
  'dependencies': [forge_api_dep,
    dependency('libcrypto', version: '>=3.0', include_type: 'system')],
}}
