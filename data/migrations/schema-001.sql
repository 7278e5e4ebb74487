-- Ids sort by time. Times are milliseconds since the epoch, by the database's clock. A column whose
-- name ends in _json is parsed when it is read, and loses that ending.

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE workspaces (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    restrict_json TEXT NOT NULL
);

CREATE TABLE members (
    id TEXT PRIMARY KEY,
    workspace TEXT NOT NULL REFERENCES workspaces,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    operator BIGINT NOT NULL DEFAULT 0,
    github_id BIGINT,
    grants_json TEXT NOT NULL,
    UNIQUE (workspace, name),
    UNIQUE (workspace, github_id)
);

CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    member TEXT NOT NULL REFERENCES members ON DELETE CASCADE,
    name TEXT NOT NULL,
    hash TEXT NOT NULL UNIQUE,
    grants_json TEXT NOT NULL,
    created BIGINT NOT NULL,
    expires BIGINT,
    maker TEXT -- the members who made it, or an earlier one of its line, for another
);
CREATE INDEX tokens_by_member ON tokens (member);
CREATE INDEX tokens_by_maker ON tokens (maker);

CREATE TABLE projects (
    id TEXT PRIMARY KEY,
    workspace TEXT NOT NULL REFERENCES workspaces,
    name TEXT NOT NULL,
    options_json TEXT NOT NULL,
    UNIQUE (workspace, name)
);

-- The id is GitHub's, in decimal.
CREATE TABLE installations (
    id TEXT PRIMARY KEY,
    account TEXT,
    status TEXT NOT NULL,
    workspace TEXT REFERENCES workspaces
);

CREATE TABLE repositories (
    id TEXT PRIMARY KEY,
    workspace TEXT NOT NULL REFERENCES workspaces,
    project TEXT NOT NULL, -- by name, here and in runs
    name TEXT NOT NULL,
    installation TEXT REFERENCES installations,
    removed BIGINT NOT NULL DEFAULT 0, -- from its installation
    head TEXT, -- of its default branch, as of the last push that was delivered
    UNIQUE (name, workspace)
);

CREATE TABLE secrets (
    id TEXT PRIMARY KEY,
    workspace TEXT NOT NULL REFERENCES workspaces,
    class TEXT NOT NULL,
    scope TEXT NOT NULL,
    name TEXT NOT NULL,
    meta_json TEXT NOT NULL,
    key TEXT NOT NULL,
    wrapped TEXT NOT NULL,
    sealed TEXT NOT NULL,
    updated BIGINT NOT NULL,
    locked_until BIGINT NOT NULL DEFAULT 0, -- while a login is refreshed
    UNIQUE (workspace, class, scope, name)
);

CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    workspace TEXT NOT NULL,
    project TEXT NOT NULL,
    repository TEXT,
    channel TEXT,
    installation TEXT,
    lane TEXT NOT NULL, -- what the cap on concurrency counts by
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    creator TEXT, -- a member
    creator_name TEXT NOT NULL,
    token_json TEXT, -- the grants of the token that made it
    request_json TEXT NOT NULL,
    number BIGINT, -- of its issue or pull request
    target TEXT, -- the run that it publishes
    dedupe TEXT UNIQUE,
    attempts BIGINT NOT NULL DEFAULT 0,
    due BIGINT NOT NULL DEFAULT 0,
    fence BIGINT NOT NULL DEFAULT 0, -- counts its leases
    worker TEXT,
    lease TEXT, -- hashed
    lease_until BIGINT,
    reports BIGINT NOT NULL DEFAULT 0, -- taken under this lease
    poked BIGINT NOT NULL DEFAULT 0, -- its worker has news to fetch
    yields BIGINT NOT NULL DEFAULT 0, -- it is a thread that is to sleep, since other runs wait
    stop TEXT, -- the status that it is to end with
    wrote BIGINT NOT NULL DEFAULT 0, -- it was lent a token that writes
    revoked BIGINT NOT NULL DEFAULT 0,
    rotations BIGINT NOT NULL DEFAULT 0,
    checkpoint BIGINT NOT NULL DEFAULT 0, -- the version of its change set
    events BIGINT NOT NULL DEFAULT 0,
    event_bytes BIGINT NOT NULL DEFAULT 0,
    exit_code BIGINT,
    verdict TEXT,
    url TEXT,
    reason TEXT,
    created BIGINT NOT NULL,
    started BIGINT,
    ended BIGINT
);
CREATE INDEX runs_by_workspace ON runs (workspace, id);
CREATE INDEX runs_by_status ON runs (status, id);
CREATE INDEX runs_active ON runs (workspace, repository, number) WHERE ended IS NULL;
CREATE INDEX runs_by_end ON runs (ended) WHERE ended IS NOT NULL;
CREATE INDEX runs_by_installation ON runs (installation);
CREATE INDEX runs_by_project ON runs (workspace, project, id);

-- Apart from runs, so that the queue's rows stay small.
CREATE TABLE records (
    run TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    record_json TEXT,
    publication_json TEXT,
    review_json TEXT
);

-- Version 0 is an upload that no checkpoint has taken yet.
CREATE TABLE files (
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    name TEXT NOT NULL,
    version BIGINT NOT NULL,
    part BIGINT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (run, name, version, part)
);

CREATE TABLE events (
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    seq BIGINT NOT NULL,
    type TEXT NOT NULL,
    command BIGINT,
    time BIGINT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (run, seq)
);

CREATE TABLE commands (
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    number BIGINT NOT NULL,
    command_json TEXT NOT NULL,
    input TEXT NOT NULL,
    is_message BIGINT NOT NULL,
    status TEXT NOT NULL,
    exit_code BIGINT,
    after_event BIGINT NOT NULL,
    PRIMARY KEY (run, number)
);

CREATE TABLE messages (
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    number BIGINT NOT NULL,
    role TEXT NOT NULL,
    text TEXT NOT NULL,
    created BIGINT NOT NULL,
    PRIMARY KEY (run, number)
);

CREATE TABLE approvals (
    id TEXT PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    fence BIGINT NOT NULL,
    place TEXT NOT NULL, -- the worker's name for it
    request_json TEXT NOT NULL,
    outcome TEXT,
    decided_by TEXT,
    delivered BIGINT NOT NULL DEFAULT 0,
    UNIQUE (run, fence, place)
);

-- GitHub's tokens that workers have. A row stays until its token is revoked, or has expired.
CREATE TABLE loans (
    id TEXT PRIMARY KEY,
    run TEXT NOT NULL,
    repository TEXT NOT NULL,
    writes BIGINT NOT NULL,
    hash TEXT NOT NULL,
    sealed TEXT NOT NULL,
    expires BIGINT NOT NULL,
    due BIGINT -- when to revoke it
);
CREATE INDEX loans_by_run ON loans (run);

CREATE TABLE deliveries (
    id TEXT PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    created BIGINT NOT NULL
);
CREATE INDEX deliveries_by_age ON deliveries (created);

CREATE TABLE idempotency (
    token TEXT NOT NULL,
    key TEXT NOT NULL,
    digest TEXT NOT NULL,
    status BIGINT NOT NULL,
    reply_json TEXT NOT NULL,
    created BIGINT NOT NULL,
    PRIMARY KEY (token, key)
);
CREATE INDEX idempotency_by_age ON idempotency (created);

CREATE TABLE audit (
    id TEXT PRIMARY KEY,
    workspace TEXT NOT NULL,
    time BIGINT NOT NULL,
    actor TEXT NOT NULL,
    token TEXT,
    operation TEXT NOT NULL,
    status BIGINT NOT NULL,
    detail_json TEXT NOT NULL,
    repository TEXT, -- these two say who may see it
    channel TEXT
);
CREATE INDEX audit_by_workspace ON audit (workspace, id);
CREATE INDEX audit_by_age ON audit (time);
