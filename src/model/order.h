/* An order: all that a worker is told about one run that it has claimed.
 *
 * The server makes it (server/runs/order.h) and sends it in answer to a claim. The worker takes the
 * lease out, adds its own paths, and passes it to each postern-job step of the run. order.c has the
 * table of JSON members. An order owns its fields, as codec.h describes. */
#pragma once

#include "model/record.h"
#include "model/run_kind.h"

typedef struct {
    char *id;
    RunKind kind;
    json_t *request; /* the run's options; read them with run_spec.h */
    char *lease;     /* the token with which this worker may report on this run */
    json_int_t lease_ms;
    char *project;
    json_t *project_settings; /* see policy/config/team_settings.h */
    char *isolation;          /* the weakest back end that the run may have, or NULL */
    bool shared;              /* the server has several members */
    json_int_t idle_ms;       /* how long a thread stays on the worker unused */

    /* The repository. */
    char *github_host;
    char *repository;     /* OWNER/NAME, or NULL */
    json_int_t number;    /* of the issue or pull request that the run is about, or 0 */
    char *head;           /* the default branch's commit, if the server knows it */
    json_int_t revoked;   /* not 0 if a member has cut the run off from GitHub */
    json_int_t rotations; /* how often a member has asked for the run's token to be replaced */

    /* The run's secrets. A run that is left only to be published has none. */
    json_t *entries;    /* from the secret store, with their values */
    json_t *connection; /* the agent's subscription; a brokered one has no real refresh token */
    char *scope;        /* the token with which the run may read its project's conversations */

    /* The checkpoint: what an earlier attempt has stored on the server. */
    Record *record; /* NULL if there is no checkpoint */
    char **files;   /* which of "pack", "patch" and "history" the checkpoint has */
    json_t *publication;
    char *answer; /* the agent's last message */

    /* Added by the worker, for its steps. */
    char *home;       /* Postern's state directory on the worker's machine */
    char *state;      /* this worker's own state directory, below `home` */
    char *dir;        /* this attempt's directory, below `state` */
    char *config;     /* the worker's config file; NULL for the usual one */
    char *server;     /* its URL */
    char *stored_tip; /* a change with this tip is on the server already */
    char **command;   /* the thread's command that the step "exec" is to run */

    json_t *extra;
} Order;

Order *order_new(void);
Order *order_from_json(const json_t *document, GError **error);
json_t *order_to_json(const Order *order);

/* `order` may be NULL. */
void order_free(Order *order);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Order, order_free)
