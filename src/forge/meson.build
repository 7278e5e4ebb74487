forge_client_sources = files('client.c')
forge_client_needs = [policy_dep]
forge_client_dep = declare_dependency(
  link_with: static_library('forge-client', forge_client_sources, dependencies: forge_client_needs),
  dependencies: forge_client_needs)

github_api_sources = files('github/api.c')
github_api_needs = [net_dep]
github_api_dep = declare_dependency(
  link_with: static_library('github-api', github_api_sources, dependencies: github_api_needs),
  dependencies: github_api_needs)

helpers += {'postern-forge': {
  'sources': files(
    'main.c', 'transport.c',
    'github/app_key.c', 'github/pulls.c', 'github/reviews.c', 'github/token.c', 'github/topics.c',
  ),
  'dependencies': [github_api_dep, rs256_dep],
}}
