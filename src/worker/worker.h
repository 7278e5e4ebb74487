/* The state that all of postern-worker shares. A worker takes runs from a server's queue, has
 * postern-job carry them out on this machine, and reports to the server. A worker trusts its
 * server, makes every connection itself, and listens on no port.
 *
 * The main POSIX thread handles signals and health probes (main.c). A second one claims runs, a
 * third renews their leases (claims.h), and each attempt at a run has its own (attempt.h). */
#pragma once

#include "client/client.h"

typedef struct Worker {
    const char *url; /* of the server */
    char *token;     /* authenticates claims and heartbeats */
    char *name;      /* identifies this process to the server; new at each start */
    char *home;      /* Postern's state directory on this machine */
    /* This worker's own state directory, below `home`. Only the cache in it is worth keeping. */
    char *state;
    const char *config_path; /* from --config, or NULL */
    char **env;              /* the environment of each postern-job */
    unsigned slots;          /* the most attempts at once */
    const char *isolation;   /* the back end offered to the server; NULL for namespaces or less */

    /* Flags that are read and written atomically. */
    gint draining;     /* the worker claims no more runs, and lets those that it has finish */
    gint quitting;     /* the worker kills its runs, and gives them back to the queue */
    gint is_rejected;  /* the server has refused the worker in a way that retries will not fix */
    gint is_connected; /* the server answered the last heartbeat */

    GMutex lock;          /* guards `attempts`, and the fields of each that attempt.h marks */
    GCond changed;        /* broadcast when an attempt ends, and at each tick of the main loop */
    GHashTable *attempts; /* from run id to Attempt */
} Worker;
