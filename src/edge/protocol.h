/* What passes between the supervisor (client.c) and postern-edge (main.c).
 *
 * The edge starts with the descriptors below. The settings file holds
 *   {"egress", "access", "asks", "mcp", "desk", "ca_dir", "upstream_cas": [{"path", "pem"}]}.
 * On the channel, the supervisor sends {"type": "listener", "index"} with a socket, and at the end
 * "stop". The edge sends "ready" once it is confined, and {"type": "blocked", "entry"} for the
 * first refusal of each kind. It answers "stop" by replacing the settings with its tally, then
 * "done".
 *
 * For an agent, the settings also have "agent", and the tally has "usage". A brokered login is
 * renewed so, the second and third steps being left out if another run has already done it:
 *
 * - edge: {"type": "renew"}
 * - supervisor: {"type": "refresh", "host", "path", "body"}
 * - edge: {"type": "refreshed", "status", "access_token", "refresh_token", "expires_in"}, or with
 *   only a "problem"
 * - supervisor: {"type": "token", "value", "expires"}, or with a "problem" and whether it is
 *   "final"
 *
 * If the run has an identity at the door, three more descriptors are a channel to the clerk,
 * the spool, and the file with the bearer's hash. An errand has a "type" and a "repository", and
 * the rest is in the spool. The clerk replaces that with its answer in JSON, and sends "answer".
 *
 *   type     in the spool             answer
 *   refs     {}                       as push_advertise() takes it
 *   push     the pack; see below      {"lines"}
 *   locate   {"nodes"}                {}
 *   write    {"mutation", "input"}    {"data"}
 *
 * The message of a push has "old", unless the branch is new, and "new". Any answer may instead have
 * a "problem", and say whether the errand was "refused". Apart from errands, the edge asks for
 * {"type": "token", "rejected"}. The clerk answers, and may also send unasked,
 * {"type": "token", "value" or "problem", "stale", "covered", "repositories"}.
 *
 * If "desk" is true, that descriptor is a channel too. The edge sends {"type": "ask", "serial",
 * "kind", "what", "input", "bytes", "digest"} or {"type": "withdraw", "serial"}, and gets {"type":
 * "decided", "serial", "approved", "why"}. */
#pragma once

enum {
    EDGE_FD_CHANNEL = 3,
    EDGE_FD_SETTINGS,
    EDGE_FD_SECRETS,
    EDGE_FD_LOG,
    EDGE_FD_FORGE_MONITOR,
    EDGE_FD_SPOOL,
    EDGE_FD_BEARER,
    EDGE_FD_APPROVALS,
    EDGE_FD_COUNT,
};

enum {
    EDGE_REFRESH_SECONDS = 30,
    EDGE_QUESTIONS_MAX = 32,
    EDGE_SHOWN_BYTES_MAX = 1800, /* so that a question fits a message, however it is escaped */
    EDGE_PEM_BYTES_MAX = 4 * 1024 * 1024,
    EDGE_SETTINGS_BYTES_MAX = 32 * 1024 * 1024,
    EDGE_FORGE_REQUEST_BYTES_MAX = 1024 * 1024,
    EDGE_LOG_BYTES_MAX = 8 * 1024 * 1024, /* past it, only the first decision of each kind */
};

/* The edge's whole environment: the operator's own trust roots, as OpenSSL knows them. */
#define EDGE_ROOTS_FILE "SSL_CERT_FILE"
#define EDGE_ROOTS_DIRS "SSL_CERT_DIR"

/* `postern-edge make-authority DIR` makes these two, and answers "done" on the channel. */
#define EDGE_MAKE_CA "make-ca"
#define EDGE_CA_CERTIFICATE "ca.pem"
#define EDGE_CA_KEY "ca.key"

/* `postern-edge try-resolver` sets up its resolver and confines itself as for a run, and answers
 * {"type": "name_servers", "addresses"}. It sends no query. */
#define EDGE_TRY_RESOLVER "try-resolver"
