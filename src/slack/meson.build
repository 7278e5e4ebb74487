slack_sources = files('api_slack.c')
