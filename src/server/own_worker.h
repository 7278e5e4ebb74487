/* The built-in worker: an ordinary postern-worker that `postern serve` starts as a child
 * process, so that one command gives a working server. The worker talks to the server on a
 * loopback port that is opened for it, with a random token that is never stored in the database. */
#pragma once

#include "server/http/http.h"

/* The caller sets the first three members, and zeroes the rest. */
typedef struct {
    const char *config_path; /* the worker's --config, or NULL */
    const char *drain;       /* the worker's --drain, or NULL */
    int slots;               /* how many runs the worker takes at once */
    Http *http;              /* the loopback port */
    char *token;
    pid_t pid; /* 0 while the worker is not running */
} OwnWorker;

/* Starts the worker process. Call it again to restart a worker that has exited. */
bool own_worker_start(OwnWorker *worker, Server *server, GError **error);

/* Returns the worker's exit status if it has exited since the last call, and otherwise -1. Does
 * not wait. */
int own_worker_reap(OwnWorker *worker);

void own_worker_clear(OwnWorker *worker);
