/* The connections by which a server reaches the ports of one thread. The worker makes each, when it
 * is summoned to, so it listens on no port. Each has a thread here and a postern-relay. */
#pragma once

#include "worker/worker.h"

typedef struct Conduits Conduits;

Conduits *conduits_new(const Worker *worker, const char *id, const char *lease);

/* One for each of `summons`, as far as there is room. */
void conduits_open(Conduits *conduits, const json_t *summons);

/* When a server last sent anything through one, by the monotonic clock; or 0. */
gint64 conduits_used_us(Conduits *conduits);

/* Ends them, and waits for that. */
void conduits_free(Conduits *conduits);
