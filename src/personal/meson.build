personal_sources = files(
  'files.c', 'gathered.c', 'git_aliases.c', 'mcp_servers.c', 'personal.c', 'settings.c', 'tokens.c',
  'npmrc.c',
)
personal_needs = [workspace_dep, policy_dep]
personal_dep = declare_dependency(
  link_with: static_library('personal', personal_sources,
    embed.process(data_dir / 'personal.json'),
    dependencies: personal_needs),
  dependencies: personal_needs)
