/* Which workers may have a run: those whose isolation is at least what the run demands.
 *
 * The demand is kept in the run's row, where the queue goes by it, and never falls. The server does
 * not read repositories, so what one of those demands is up to the worker to give or to refuse. */
#pragma once

#include "policy/config/isolation.h"
#include "server/server.h"

/* Raises the row's demand to what the config, the project and the request make it now. */
void placement_update(const Server *server, Db *db, json_t *run);

/* For a run that a worker of this kind has claimed: false if it demands more by now. */
bool placement_confirm(const Server *server, Db *db, json_t *run, IsolationKind offered);

/* Sets an order's "isolation", "project" and "shared". */
void placement_describe(Db *db, const json_t *run, json_t *order);
