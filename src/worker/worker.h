/* A worker: one thread claims runs, one renews their leases, and each attempt has its own. */
#pragma once

#include "client/client.h"

typedef struct Worker {
    const char *url;
    char *token;
    char *name; /* new at each start */
    char *home;
    char *state; /* its own, under that; all in it but the cache is thrown away */
    const char *config_path;
    char **env; /* for jobs */
    unsigned slots;
    const char *isolation; /* what it offers beyond namespaces, or NULL */
    gint draining;         /* it claims no more */
    gint quitting;         /* and gives back what it has */
    gint unfit;
    gint is_heard; /* a server answered its last heartbeat */
    GMutex lock;   /* for `attempts`, and for what attempt.h says */
    GCond changed;
    GHashTable *attempts; /* by id */
} Worker;

/* Each is a thread's function, which returns once the worker has no more use for it. */
void *worker_claim(void *data);
void *worker_renew(void *data);

/* Kills the runs whose leases may have run out, or with `quitting` all. Returns how many attempts
 * are left. */
unsigned worker_fence(Worker *worker);

/* The members of an order that are the worker's own. */
json_t *worker_describe(const Worker *worker);

/* Removes what runs that have ended, or crashed, left on the disk. */
void worker_sweep(const Worker *worker);
