door_sources = files(
  'git_route.c', 'operation.c', 'pkt.c', 'push.c', 'route.c',
  'github/api_route.c', 'github/graphql.c', 'github/graphql_print.c', 'github/mask.c',
  'github/query.c', 'github/responses.c', 'github/search.c',
)
door_needs = [policy_dep]
door_dep = declare_dependency(
  link_with: static_library('door', door_sources,
    embed.process(data_dir / 'github-reads.json'),
    dependencies: door_needs),
  dependencies: door_needs)
