/* The built-in worker: an ordinary one, which the server starts, on a port of its own. */
#pragma once

#include "server/http/http.h"

/* Starts zeroed, but for the first three. */
typedef struct {
    const char *config_path; /* or NULL */
    const char *drain;       /* or NULL */
    int slots;
    Http *http;
    char *token;
    pid_t pid;
} OwnWorker;

/* Also to start it again. */
bool own_worker_start(OwnWorker *worker, Server *server, GError **error);

/* Its exit status if it has just ended; else -1. */
int own_worker_reap(OwnWorker *worker);

void own_worker_clear(OwnWorker *worker);
