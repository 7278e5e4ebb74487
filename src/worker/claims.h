/* Claims runs from the server's queue, starts an attempt for each, and keeps their leases alive
 * with heartbeats (protocol.h). The worker's main.c calls these functions. */
#pragma once

#include "worker/worker.h"

/* The body of a POSIX thread; `data` is the Worker. Claims a run whenever a slot is free, and
 * returns when the worker starts draining. */
void *worker_claim(void *data);

/* The body of a POSIX thread; `data` is the Worker. Sends heartbeats, and returns when the worker
 * is draining and its last attempt has ended. */
void *worker_renew(void *data);

/* Kills each attempt whose lease may have expired, or every attempt if the worker is `quitting`.
 * Returns the number of attempts that have not ended yet. */
unsigned worker_kill_overdue(Worker *worker);

/* Removes from the worker's state directory what was left by runs that have ended or crashed. */
void worker_sweep(const Worker *worker);
