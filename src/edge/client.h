/* The supervisor's handle on one postern-edge process. Links no TLS library. */
#pragma once

#include "base/json.h"
#include "base/meanwhile.h"
#include "policy/egress/egress.h"
#include "policy/forge/access.h"

typedef struct Edge Edge;

/* See protocol.h. */
typedef struct {
    int monitor;
    int spool;
    int bearer;
} EdgeDoor;

typedef struct {
    const Egress *egress;
    const Access *access;
    const Egress *asks;
    json_t *mcp;
    int approvals_fd;     /* or -1 */
    const EdgeDoor *door; /* NULL if the run has no identity */
    const GPtrArray
        *secrets; /* of Secret, named as in egress_bind(); others are only kept out of the log */
    const char *ca_dir;              /* as given to edge_authority() */
    const char *const *upstream_cas; /* PEM files to trust as well; may be NULL */
    int log_fd;                      /* gets one JSON line for each decision */
    json_t *agent;                   /* from agent_grant_for_edge(); may be NULL */
    /* Called by edge_read() when a brokered login needs a token. Returns the "token" message. */
    json_t *(*renew)(void *renewal, Edge *edge, const Meanwhile *meanwhile);
    void *renewal;
} EdgeOptions;

/* The PEM certificate of this installation's CA, which is made in `ca_dir` on first use. */
char *edge_authority(const char *ca_dir, GError **error);

/* The addresses of the name servers that a confined edge would ask. No query is sent. */
char **edge_name_servers(GError **error);

/* Starts the process and does not wait for it. */
Edge *edge_start(const EdgeOptions *options, GError **error);

/* Hands over the socket for entry `index` of ports_plan(). `fd` is borrowed. */
bool edge_add_listener(Edge *edge, unsigned index, int fd, GError **error);

/* Waits until the edge is confined and has accepted its policy. */
bool edge_wait_ready(Edge *edge, GError **error);

/* Readable when edge_read() has something to do. */
int edge_fd(const Edge *edge);

/* Takes one message. False if the edge has died, which must end the run. *blocked is NULL, or a new
 * entry of "denied" (see below), borrowed. `meanwhile` is for `renew`. */
bool edge_read(Edge *edge, const Meanwhile *meanwhile, const json_t **blocked, GError **error);

/* Stops the edge and returns the record's "network" object:
 *   {"allowed": [{"host", "port", "requests"}],
 *    "denied":  [{"host", "port", "requests", "reason", "message", "allow"}],
 *    "failed":  [{"host", "port", "requests", "reason", "message"}]}
 * "port" is absent where only a name was looked up. "reason" is a fixed word and "message" a
 * sentence. "allow" is the value for --allow that would let it through, if there is one. */
json_t *edge_finish(Edge *edge);

/* After edge_finish(): the record's "usage", borrowed; or NULL. */
json_t *edge_usage(const Edge *edge);

/* For `renew`: has the edge post `body` to a token endpoint, and waits for its "refreshed",
 * whatever `meanwhile` says. */
json_t *edge_refresh(Edge *edge, const char *host, const char *path, const char *body,
                     const Meanwhile *meanwhile, GError **error);

/* The "network" object from a decision log alone, for a run whose supervisor was killed. */
json_t *edge_summarise_log(int log_fd);

/* Kills the process if it still runs. */
void edge_free(Edge *edge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Edge, edge_free)
