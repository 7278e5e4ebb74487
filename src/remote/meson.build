remote_client_dep = declare_dependency(
  link_with: static_library('remote-client', 'client.c', dependencies: [base_dep, curl]),
  dependencies: [base_dep, curl])

helpers += {'postern-remote': {
  'sources': [cli_words, files('fields.c', 'follow.c', 'handoff.c', 'main.c', 'show.c', 'verbs.c',
    '../cli/approvals.c', '../cli/findings.c', '../cli/sarif.c', '../cli/value_input.c')],
  'dependencies': [handoff_dep, remote_client_dep],
}}
