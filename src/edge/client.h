/* The supervisor's handle on postern-edge, the separate process that carries and filters all of a
 * run's network traffic. These functions start that process, read its messages and stop it;
 * protocol.h describes the messages. The edge parses hostile bytes, so what it reports is bounded
 * and checked. This module links no TLS library, so the supervisor starts without loading one. */
#pragma once

#include "base/json.h"
#include "base/meanwhile.h"
#include "policy/egress/egress.h"
#include "policy/forge/access.h"

typedef struct Edge Edge;

/* The descriptors that the edge needs in order to serve the door. protocol.h has the details. */
typedef struct {
    int monitor; /* a channel to the supervisor's forge monitor, which carries out writes */
    int spool;   /* a file that holds the body of one request to the monitor, then its answer */
    int bearer;  /* a file with the hash of the token that git and gh show to the door */
} EdgeDoor;

typedef struct {
    const Egress *egress; /* the network rules */
    bool takes_rules;     /* `postern allow` can add to them, so a refusal may advise that */
    const Access *access; /* what the run may do at the door */
    const Egress *asks;   /* the requests that must wait for a person's approval */
    json_t *mcp;          /* the run's MCP servers, as in the record */
    int approvals_fd;     /* a channel to the supervisor's approval service, or -1 */
    const EdgeDoor *door; /* NULL if the run has no access to a repository through the door */
    /* Of Secret. One that has the name of a binding from egress_bind() replaces that binding's
     * placeholder. The values of all of them are kept out of the log. */
    const GPtrArray *secrets;
    const char *ca_dir;              /* as given to edge_ca_certificate() */
    const char *const *upstream_cas; /* paths of more PEM roots to trust; may be NULL */
    int log_fd;                      /* gets one JSON line for each network decision */
    int tally_fd;  /* the run's tally, which the edge keeps up to date; see tally.h */
    json_t *usage; /* what the agent has used of its budget before; may be NULL */
    json_t *agent; /* from agent_grant_for_edge(); may be NULL */
    /* Called from edge_read() when the coding agent's OAuth access token, which the edge holds,
     * must be renewed. `renewal` is the member below. Returns the "token" message of protocol.h. */
    json_t *(*renew)(void *renewal, Edge *edge, const Meanwhile *meanwhile);
    void *renewal;
} EdgeOptions;

/* Returns, in PEM, the certificate of the CA that sandboxes trust and that the edge signs with. The
 * CA is made in `ca_dir` on first use. */
char *edge_ca_certificate(const char *ca_dir, GError **error);

/* Returns the addresses of the DNS servers that a confined edge would ask, for `postern doctor`. No
 * query is sent. */
char **edge_name_servers(GError **error);

/* Starts the edge process, and returns without waiting for it to be ready. */
Edge *edge_start(const EdgeOptions *options, GError **error);

/* Gives the edge a socket to serve: the one for entry `index` of ports_plan(). The caller keeps
 * `fd`, and closes it. */
bool edge_add_listener(Edge *edge, unsigned index, int fd, GError **error);

/* Adds to the rules of a running edge. Takes `egress`, which is as from egress_to_json(). */
bool edge_add_rules(Edge *edge, json_t *egress, GError **error);

/* Waits until the edge is confined and has accepted its policy. */
bool edge_wait_ready(Edge *edge, GError **error);

/* A descriptor to poll, which is readable when edge_read() should be called. */
int edge_fd(const Edge *edge);

/* Handles one message from the edge. False if the edge has died, which must end the run. If the
 * message reports a kind of refusal that has not been seen before, *blocked is set to its entry of
 * "denied" (see network_counts.h), borrowed; otherwise to NULL. `meanwhile` is passed to the
 * `renew` callback, to be run while that waits. */
bool edge_read(Edge *edge, const Meanwhile *meanwhile, const json_t **blocked, GError **error);

/* Has the edge complete its log and its tally, and stops it. */
void edge_finish(Edge *edge);

/* For use in the `renew` callback. Has the edge post the OAuth refresh request `body` to `path` at
 * `host`, and returns the edge's "refreshed" message. `meanwhile` is run during the wait, but
 * cannot cut it short. */
json_t *edge_refresh(Edge *edge, const char *host, const char *path, const char *content_type,
                     const char *body, const Meanwhile *meanwhile, GError **error);

/* Kills the edge process if it is still running, and frees the handle. */
void edge_free(Edge *edge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Edge, edge_free)
