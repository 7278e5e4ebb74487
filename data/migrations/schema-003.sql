-- Slack. A "place" is Slack's id of a channel, and a "ts" its id of a message there.

ALTER TABLE members ADD COLUMN slack_id TEXT;
CREATE UNIQUE INDEX members_by_slack_id ON members (workspace, slack_id);

CREATE INDEX runs_by_target ON runs (target) WHERE target IS NOT NULL;

CREATE TABLE slack_apps (
    workspace TEXT PRIMARY KEY REFERENCES workspaces,
    team_id TEXT NOT NULL,
    team TEXT,
    bot_user_id TEXT NOT NULL,
    bot_token TEXT NOT NULL, -- these two are sealed
    signing_secret TEXT NOT NULL,
    paused_until BIGINT NOT NULL DEFAULT 0 -- by a Retry-After
);

CREATE TABLE slack_channels (
    workspace TEXT NOT NULL REFERENCES slack_apps ON DELETE CASCADE,
    id TEXT NOT NULL, -- its place
    channel TEXT NOT NULL,
    repository TEXT,
    project TEXT,
    agent TEXT,
    publish BIGINT NOT NULL,
    PRIMARY KEY (workspace, id),
    FOREIGN KEY (repository, workspace) REFERENCES repositories (name, workspace) ON DELETE CASCADE,
    FOREIGN KEY (workspace, project) REFERENCES projects (workspace, name) ON DELETE CASCADE
);

CREATE TABLE slack_threads (
    run TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    workspace TEXT NOT NULL,
    place TEXT NOT NULL,
    thread_ts TEXT NOT NULL,
    member TEXT NOT NULL REFERENCES members ON DELETE CASCADE,
    -- How far Slack has been told: of the events of the run and of those that publish it, of its
    -- messages, of its commands, and of its change.
    events BIGINT NOT NULL DEFAULT 0,
    messages BIGINT NOT NULL DEFAULT 0,
    commands BIGINT NOT NULL DEFAULT 0,
    digest TEXT,
    UNIQUE (workspace, place, thread_ts),
    FOREIGN KEY (workspace, place) REFERENCES slack_channels ON DELETE CASCADE
);
CREATE INDEX slack_threads_by_member ON slack_threads (member);

-- Each as it is to be. It waits to be sent while Slack has an earlier version, or none.
CREATE TABLE slack_messages (
    id TEXT PRIMARY KEY,
    workspace TEXT NOT NULL,
    place TEXT NOT NULL,
    thread_ts TEXT,
    run TEXT REFERENCES slack_threads ON DELETE CASCADE,
    subject TEXT,
    state TEXT, -- of its subject
    reader TEXT, -- of an ephemeral one, which has none of those three
    content_json TEXT NOT NULL,
    ts TEXT,
    version BIGINT NOT NULL DEFAULT 1,
    sent BIGINT NOT NULL DEFAULT 0,
    tries BIGINT NOT NULL DEFAULT 0,
    due BIGINT NOT NULL DEFAULT 0,
    UNIQUE (run, subject),
    FOREIGN KEY (workspace, place) REFERENCES slack_channels ON DELETE CASCADE
);
CREATE INDEX slack_messages_waiting ON slack_messages (id) WHERE sent < version;
CREATE INDEX slack_messages_by_place ON slack_messages (workspace, place);

-- The events, messages and presses that have been acted on.
CREATE TABLE slack_receipts (
    workspace TEXT NOT NULL REFERENCES slack_apps ON DELETE CASCADE,
    key TEXT NOT NULL,
    created BIGINT NOT NULL,
    PRIMARY KEY (workspace, key)
);
CREATE INDEX slack_receipts_by_age ON slack_receipts (created);
