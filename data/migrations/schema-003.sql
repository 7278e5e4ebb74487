-- Slack.

ALTER TABLE members ADD COLUMN slack_id TEXT;
