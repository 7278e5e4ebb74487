/* What the threads of a worker share. One thread claims runs, one renews their leases (claims.h),
 * and each attempt at a run has its own (attempt.h). */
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
