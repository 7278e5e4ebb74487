slack_pure_dep = declare_dependency(
  link_with: static_library('slack-pure', 'content.c', 'form.c', 'markup.c',
    dependencies: base_dep),
  dependencies: base_dep)

slack_sources = files('act.c', 'api_slack.c', 'app.c', 'change.c', 'follow.c', 'inbox.c',
  'outbox.c', 'retention.c')
