subdir('preview')
subdir('slack')

server_needs = [run_dep, forge_api_dep, vault_keys_dep, slack_pure_dep,
  dependency('libmicrohttpd', version: '>=0.9.75', include_type: 'system'),
  dependency('libpq', include_type: 'system'),
  dependency('sqlite3', version: '>=3.35', include_type: 'system')]

migrations = []
foreach number : ['001', '002', '003', '004']
  migrations += '../../data/migrations/schema-@0@.sql'.format(number)
endforeach

server_sources = files(
  'actor.c', 'admission.c', 'api_approvals.c', 'api_artifacts.c', 'api_events.c', 'api_history.c',
  'api_members.c', 'api_oauth.c', 'api_pages.c', 'api_projects.c', 'api_reports.c', 'api_runs.c',
  'api_secrets.c', 'api_sessions.c', 'api_system.c', 'api_threads.c', 'api_webhook.c',
  'api_workers.c', 'artifacts.c', 'bell.c', 'call.c', 'chores.c', 'db.c', 'db_migrate.c',
  'db_postgres.c', 'db_sqlite.c', 'events.c', 'founding.c', 'guard.c', 'http.c', 'keyring.c',
  'loans.c', 'logins.c', 'media.c', 'messages.c', 'order.c', 'outbound.c', 'own_worker.c',
  'placement.c', 'queue.c', 'rates.c', 'reply.c', 'router.c', 'schema.c', 'server.c', 'session.c',
  'site.c', 'submit.c', 'throttle.c')

server_dep = declare_dependency(
  link_with: static_library('server',
    server_sources, preview_sources, slack_sources,
    embed.process('../../data/openapi.yaml', '../../data/ship-prompt.txt', migrations),
    custom_target('assets', input: web_files, output: 'assets.c',
      command: [find_program('../../scripts/embed-table'), '@OUTPUT@', '@INPUT@']),
    dependencies: server_needs),
  dependencies: server_needs)

helpers += {'postern-server': {
  'sources': [cli_words, files('main.c')],
  'dependencies': server_dep,
}}
