helpers += {'postern-ui': {
  'sources': [cli_words, files('api_approvals.c', 'api_artifacts.c', 'api_events.c', 'api_files.c', 'api_runs.c',
    'api_self.c', 'browser.c', 'catalog.c', 'errand.c', 'local.c', 'main.c', 'page.c', 'sweeper.c')],
  'dependencies': server_dep,
}}
