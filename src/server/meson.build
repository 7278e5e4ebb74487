subdir('preview')
subdir('slack')

server_needs = [credentials_dep, github_api_dep, model_dep, preview_fields_dep, slack_pure_dep, summary_dep,
  text_client_dep, vault_keys_dep,
  dependency('libmicrohttpd', version: '>=0.9.75', include_type: 'system'),
  dependency('libpq', include_type: 'system'),
  dependency('sqlite3', version: '>=3.35', include_type: 'system')]

migrations = []
foreach number : ['001', '002', '003', '004']
  migrations += data_dir / 'migrations/schema-@0@.sql'.format(number)
endforeach

server_sources = files(
  'maintenance.c', 'own_worker.c', 'server.c',
  'api/approvals.c', 'api/artifacts.c', 'api/events.c', 'api/history.c', 'api/members.c',
  'api/pages.c', 'api/projects.c', 'api/reports.c', 'api/runs.c', 'api/secrets.c',
  'api/sessions.c', 'api/system.c', 'api/threads.c', 'api/workers.c',
  'auth/accounts.c', 'auth/actor.c', 'auth/guard.c', 'auth/session.c',
  'db/db.c', 'db/notify.c', 'db/postgres.c', 'db/sqlite.c',
  'github/admission.c', 'github/sign_in.c', 'github/webhook.c', 'github/worker_tokens.c',
  'http/call.c', 'http/http.c', 'http/media.c', 'http/outbound.c', 'http/rates.c', 'http/reply.c',
  'http/route.c', 'http/router.c', 'http/schema.c', 'http/site.c', 'http/throttle.c',
  'runs/artifacts.c', 'runs/events.c', 'runs/expected_config.c', 'runs/messages.c',
  'runs/order.c', 'runs/placement.c', 'runs/queue.c', 'runs/submit.c',
  'secrets/keyring.c', 'secrets/logins.c',
)

server_dep = declare_dependency(
  link_with: static_library('server',
    server_sources, preview_sources, slack_sources,
    embed.process(data_dir / 'openapi.yaml', data_dir / 'ship-prompt.txt', migrations),
    custom_target('assets', input: web_files, output: 'assets.c',
      command: [find_program('../../scripts/embed-table'), '@OUTPUT@', '@INPUT@']),
    dependencies: server_needs),
  dependencies: server_needs)

helpers += {'postern-server': {
  'sources': files('main.c'),
  'dependencies': [server_dep, term_dep],
}}
