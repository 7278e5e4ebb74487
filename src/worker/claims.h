/* A worker's dealings with the queue: it claims runs, and keeps their leases. */
#pragma once

#include "worker/worker.h"

/* Each is a thread's function, which returns once the worker has no more use for it. */
void *worker_claim(void *data);
void *worker_renew(void *data);

/* Kills the runs whose leases may have run out, or with `quitting` all. Returns how many attempts
 * are left. */
unsigned worker_fence(Worker *worker);

/* Removes what runs that have ended, or crashed, left on the disk. */
void worker_sweep(const Worker *worker);
