egress_sources = files('address.c', 'base_url.c', 'egress.c', 'host_pattern.c', 'layout.c', 'locked.c',
  'package.c', 'placeholder.c', 'route.c',
  'host_rule.c', 'mapping.c', 'parent_proxy.c', 'ports.c', 'tunnel.c')
registries_sources = [
  files('registries.c', 'lockfile/catalog.c', 'lockfile/document.c', 'lockfile/listing.c',
    'lockfile/needs.c', 'lockfile/source.c', 'lockfile/walk.c', 'lockfile/walk_bun.c',
    'lockfile/walk_indented.c', 'lockfile/walk_json.c', 'lockfile/walk_lines.c',
    'lockfile/walk_script.c', 'lockfile/walk_toml.c', 'lockfile/walk_xml.c'),
  embed.process('../../data/registries.json'),
]
agent_sources = files('agent_grant.c', 'jwt.c', 'login.c', 'preset.c', 'preset_schema.c',
  'template.c', 'agents/aider.c', 'agents/claude.c', 'agents/codex.c', 'agents/formats.c',
  'agents/gateway.c', 'agents/gemini.c', 'agents/opencode.c', 'agents/project_files.c',
  'agents/reader.c', 'agents/settings.c')
policy_dep = declare_dependency(
  link_with: static_library('policy', egress_sources, registries_sources,
    'config.c', 'config_file.c', 'config_keys.c',
    agent_sources, 'access.c', 'origin.c', 'policy.c', 'project.c', 'remote.c', 'trust.c', 'writes.c',
    'artifact.c', 'asks.c', 'authority.c', 'isolation.c', 'mcp.c', 'profile.c', 'recall.c', 'store_entry.c', 'team_settings.c',
    'rootfs.c',
    embed.process('../../data/github-writes.json', '../../data/profiles.json'),
    embed.process('../../data/agents.json'), dependencies: [http_dep, yaml_dep]),
  dependencies: [http_dep, yaml_dep])
