helpers += {'postern-remote': {
  'sources': files(
    'fields.c', 'follow.c', 'handoff.c', 'main.c', 'show.c', 'verbs.c',
  ),
  'dependencies': [client_dep, handoff_dep, term_dep],
}}
