cli_words = files('../cli/command.c', '../cli/ui.c')
helpers += {'postern-server': {
  'sources': [cli_words,
    files('actor.c', 'admission.c', 'api_approvals.c', 'api_events.c', 'api_history.c',
      'api_members.c', 'api_projects.c', 'api_reports.c', 'api_runs.c', 'api_secrets.c',
      'api_system.c', 'api_threads.c', 'api_webhook.c', 'api_workers.c', 'bell.c', 'call.c',
      'chores.c', 'db.c', 'db_migrate.c', 'db_postgres.c', 'db_sqlite.c', 'events.c', 'founding.c',
      'guard.c', 'http.c', 'keyring.c', 'loans.c', 'logins.c', 'main.c', 'messages.c', 'order.c',
      'own_worker.c', 'queue.c', 'router.c', 'schema.c', 'server.c', 'submit.c'),
    embed.process('../../data/openapi.yaml', '../../data/ship-prompt.txt',
      '../../data/migrations/schema-001.sql'),
  ],
  'dependencies': [run_dep, forge_api_dep, vault_keys_dep,
    dependency('libmicrohttpd', version: '>=0.9.75', include_type: 'system'),
    dependency('libpq', include_type: 'system'),
    dependency('sqlite3', version: '>=3.35', include_type: 'system')],
}}
