helpers += {'postern-selftest': {
  'sources': files(
    'actions.c', 'canaries.c', 'judge.c', 'main.c', 'marked.c', 'mock.c', 'network_namespace.c',
    'probe.c', 'report.c', 'scene.c', 'trial.c',
  ) + [embed.process(data_dir / 'selftest.yaml')],
  'dependencies': [ca_dep, gate_client_dep, sandbox_dep, term_dep, yaml_dep],
}}
