# Postern's Slack app. In both URLs, put your server's address, and the name of your workspace on
# it in place of "default". See docs/slack.md.
display_information:
  name: Postern
  description: Runs a coding agent in a sandbox, one for each thread
features:
  bot_user:
    display_name: postern
    always_online: false
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - channels:history # for replies with no mention
      - groups:history # the same, in private channels
      - chat:write
settings:
  event_subscriptions:
    request_url: https://postern.example.com/webhooks/slack/default/events
    bot_events:
      - app_mention
      - message.channels
      - message.groups
  interactivity:
    is_enabled: true
    request_url: https://postern.example.com/webhooks/slack/default/actions
  org_deploy_enabled: false
  socket_mode_enabled: false
  token_rotation_enabled: false
