-- Browsers, previews and artifacts.

-- A browser's session is a token too. One that was got with another token ends with that one.
ALTER TABLE tokens ADD COLUMN parent TEXT REFERENCES tokens ON DELETE CASCADE;
ALTER TABLE tokens ADD COLUMN is_session BIGINT NOT NULL DEFAULT 0;
ALTER TABLE tokens ADD COLUMN origin TEXT; -- of an integration's dashboard
CREATE INDEX tokens_by_parent ON tokens (parent);

ALTER TABLE workspaces ADD COLUMN policy_json TEXT NOT NULL DEFAULT '{}';

CREATE TABLE previews (
    id TEXT PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    port BIGINT NOT NULL,
    used BIGINT NOT NULL,
    UNIQUE (run, port)
);

-- What lets a token's holder into one preview: a ticket, a cookie or a gateway credential.
CREATE TABLE passes (
    hash TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    preview TEXT NOT NULL REFERENCES previews ON DELETE CASCADE,
    token TEXT NOT NULL REFERENCES tokens ON DELETE CASCADE,
    path TEXT,
    expires BIGINT NOT NULL
);
CREATE INDEX passes_by_preview ON passes (preview);
CREATE INDEX passes_by_token ON passes (token);

-- Each asks the run's worker for one connection, to this server or else to its usual one.
CREATE TABLE summons (run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, url TEXT);
CREATE INDEX summons_by_run ON summons (run);

CREATE TABLE artifacts (
    id TEXT PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    name TEXT NOT NULL,
    type TEXT NOT NULL,
    bytes BIGINT NOT NULL,
    received BIGINT NOT NULL, -- it is shown once these are all its bytes
    created BIGINT NOT NULL
);
CREATE INDEX artifacts_by_run ON artifacts (run, name);

CREATE TABLE artifact_parts (
    artifact TEXT NOT NULL REFERENCES artifacts ON DELETE CASCADE,
    part BIGINT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (artifact, part)
);

CREATE TABLE shares (
    id TEXT PRIMARY KEY,
    artifact TEXT NOT NULL REFERENCES artifacts ON DELETE CASCADE,
    hash TEXT NOT NULL UNIQUE,
    creator TEXT NOT NULL REFERENCES members ON DELETE CASCADE,
    expires BIGINT NOT NULL
);
CREATE INDEX shares_by_artifact ON shares (artifact);
CREATE INDEX shares_by_creator ON shares (creator);
