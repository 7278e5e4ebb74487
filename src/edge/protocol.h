/* What passes between the supervisor (client.c) and the postern-edge process (main.c). The edge
 * trusts the supervisor. The supervisor does not trust the edge, which parses hostile bytes.
 *
 * The edge starts with the descriptors EDGE_FD_*. A channel (base/channel.h) carries JSON objects,
 * each with a "type". Below, a message is shown as its type and then its other members.
 *
 * 1. Settings. EDGE_FD_SETTINGS holds one JSON object:
 *
 *      egress          the network rules
 *      access          what the run may do at the door
 *      asks            rules for the requests that need a person's approval
 *      has_approvals   whether EDGE_FD_APPROVALS is open
 *      takes_rules     whether `postern allow` can add to the rules
 *      mcp             the run's MCP servers
 *      ca_dir          the directory of the certificate authority
 *      upstream_cas    [{path, pem}]: more roots to trust for servers outside
 *      agent           the coding agent's budget and login; absent if there is no agent
 *      usage           what the agent used in a thread's earlier wakings; may be absent
 *
 * 2. Starting and stopping, on EDGE_FD_CHANNEL.
 *
 *      to the edge     listener {index}   with the socket for that entry of ports_plan()
 *      from the edge   ready              it is confined, and has accepted its settings
 *      from the edge   blocked {entry}    the first refusal of each kind
 *      to the edge     rules {egress}     more rules, from `postern allow`; the listeners that
 *                                         they need follow, by their index in the new plan
 *      to the edge     stop               the run is over
 *      from the edge   done               the log and the tally are complete
 *
 * 3. Renewing the agent's OAuth access token, on EDGE_FD_CHANNEL. The second and third steps are
 *    left out if another run has already renewed the token.
 *
 *      from the edge   renew
 *      to the edge     refresh {host, path, content_type, body}   to post to the token endpoint
 *      from the edge   refreshed {status, access_token, refresh_token, expires_in} or {problem}
 *      to the edge     token {value, expires} or {problem, final}; "final" means do not ask again
 *
 * 4. The door, on EDGE_FD_FORGE_MONITOR. The edge relays only reads to a forge. It leaves all else
 *    to the forge monitor, a part of the supervisor, which judges each request again. The edge
 *    writes the request's body to the spool file, and sends a message with the "repository" and
 *    one of these types. The monitor overwrites the spool with JSON, and sends "answer".
 *
 *      type     purpose                           in the spool        answer
 *      refs     list the refs before a push       {}                  see push_advertise()
 *      push     check and push commits            the git pack        {lines} for git to print
 *      locate   check that GraphQL node ids lie   {nodes}             {}
 *               in the run's repositories
 *      write    make a GraphQL mutation           {mutation, input}   {data}
 *
 *    A push message also has the commit ids "new" and, unless the branch is new, "old". Any answer
 *    may instead be {problem, refused}, where "refused" tells a refusal from a failure.
 *
 *    The read token does not use the spool. The monitor may also send it unasked.
 *
 *      from the edge   token {rejected}   "rejected" if the forge answered the last one with 401
 *      to the edge     token {value or problem, stale, covered, repositories}
 *
 *    "stale" is the Unix time at which to ask again, "repositories" are the URLs that the run may
 *    use, and "covered" are those of them that the token is valid for.
 *
 * 5. Approvals, on EDGE_FD_APPROVALS. A "serial" numbers each request. "what" describes the action,
 *    "input" is the start of its body, "bytes" is the body's size, and "digest" is a hash of
 *    "what" and the body together.
 *
 *      from the edge   ask {serial, kind, what, input, bytes, digest}
 *      from the edge   withdraw {serial}   the client no longer waits
 *      to the edge     decided {serial, approved, why} */
#pragma once

enum {
    EDGE_FD_CHANNEL = 3,
    EDGE_FD_SETTINGS,
    EDGE_FD_SECRETS,       /* the run's secrets, as secret_list_to_fd() writes them */
    EDGE_FD_LOG,           /* the run's network log */
    EDGE_FD_FORGE_MONITOR, /* this and the next two are used only if the run can use the door */
    EDGE_FD_SPOOL,
    /* The hash of the token that git and gh show to the door; emptied to revoke it. */
    EDGE_FD_BEARER,
    EDGE_FD_APPROVALS,
    EDGE_FD_TALLY, /* see tally.h */
    EDGE_FD_COUNT,
};

enum {
    EDGE_REFRESH_SECONDS = 30, /* for a token endpoint to answer */
    EDGE_QUESTIONS_MAX = 32,   /* approvals that may wait at once */
    /* For an approval's "what" and "input", so that its message fits a channel however it is
     * escaped. */
    EDGE_SHOWN_BYTES_MAX = 1800,
    EDGE_PEM_BYTES_MAX = 4 * 1024 * 1024,
    EDGE_SETTINGS_BYTES_MAX = 32 * 1024 * 1024,
    EDGE_FORGE_REQUEST_BYTES_MAX = 1024 * 1024, /* for JSON in the spool */
    /* Once the log is this large, only the first decision of each kind is added to it. */
    EDGE_LOG_BYTES_MAX = 8 * 1024 * 1024,
};

/* The only environment variables that the edge is given. They name the user's own TLS trust roots,
 * as they do for OpenSSL. */
#define EDGE_ROOTS_FILE "SSL_CERT_FILE"
#define EDGE_ROOTS_DIRS "SSL_CERT_DIR"

/* `postern-edge make-ca DIR` makes the certificate authority's two files in DIR, and answers "done"
 * on the channel. */
#define EDGE_MAKE_CA "make-ca"
#define EDGE_CA_CERTIFICATE "ca.pem"
#define EDGE_CA_KEY "ca.key"

/* `postern-edge try-resolver` sets up its resolver and confines itself as for a run, and answers
 * {"type": "name_servers", "addresses"}. It sends no query. */
#define EDGE_TRY_RESOLVER "try-resolver"
