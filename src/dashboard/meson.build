helpers += {'postern-ui': {
  'sources': files(
    'api_approvals.c', 'api_artifacts.c', 'api_events.c', 'api_files.c', 'api_runs.c', 'api_self.c',
    'browser.c', 'catalog.c', 'local.c', 'main.c', 'page.c', 'subcommand.c', 'sweeper.c',
  ),
  'dependencies': [server_dep, term_dep],
}}
