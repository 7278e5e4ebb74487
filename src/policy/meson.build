policy_sources = files(
  'artifact.c', 'mcp.c', 'permissions.c', 'policy.c', 'recall.c', 'store_entry.c',
  'config/config.c', 'config/config_file.c', 'config/config_keys.c', 'config/isolation.c',
  'config/profile.c', 'config/project.c', 'config/rootfs.c', 'config/team_settings.c',
  'config/trust.c',
  'egress/address.c', 'egress/asks.c', 'egress/egress.c', 'egress/host_pattern.c',
  'egress/host_rule.c', 'egress/mapping.c', 'egress/parent_proxy.c', 'egress/placeholder.c',
  'egress/ports.c', 'egress/route.c', 'egress/tunnel.c',
  'agents/agent_grant.c', 'agents/aider.c', 'agents/base_url.c', 'agents/claude.c',
  'agents/codex.c', 'agents/formats.c', 'agents/gateway.c', 'agents/gemini.c', 'agents/jwt.c',
  'agents/login.c', 'agents/opencode.c', 'agents/preset.c', 'agents/preset_schema.c',
  'agents/project_files.c', 'agents/reader.c', 'agents/settings.c', 'agents/template.c',
  'forge/access.c', 'forge/origin.c', 'forge/remote.c',
  'forge/github/writes.c',
  'packages/layout.c', 'packages/locked.c', 'packages/package.c', 'packages/registries.c',
  'packages/lockfile/catalog.c', 'packages/lockfile/document.c', 'packages/lockfile/listing.c',
  'packages/lockfile/needs.c', 'packages/lockfile/source.c', 'packages/lockfile/walk.c',
  'packages/lockfile/walk_bun.c', 'packages/lockfile/walk_indented.c',
  'packages/lockfile/walk_json.c', 'packages/lockfile/walk_lines.c',
  'packages/lockfile/walk_script.c', 'packages/lockfile/walk_toml.c',
  'packages/lockfile/walk_xml.c',
)
policy_needs = [http_dep, yaml_dep]
policy_dep = declare_dependency(
  link_with: static_library('policy', policy_sources,
    embed.process(data_dir / 'agents.json', data_dir / 'github-writes.json'),
    embed.process(data_dir / 'profiles.json', data_dir / 'registries.json'),
    dependencies: policy_needs),
  dependencies: policy_needs)
