/* Decides which workers may take a run: those whose isolation (namespaces, gVisor or a VM, from
 * weakest to strongest) is at least what the run requires.
 *
 * The requirement is stored in the run's row, where queue_claim() reads it, and is never
 * lowered. The server does not read repositories, so if a repository's own config requires more,
 * the worker must provide that or refuse the run. */
#pragma once

#include "model/order.h"
#include "policy/config/isolation.h"
#include "server/server.h"

/* Raises the requirement in `run`, a locked row, to what the server's config, the project and
 * the request now call for. */
void placement_update(const Server *server, Db *db, json_t *run);

/* Checks the requirement again after a worker with the isolation `offered` has claimed `run`.
 * Returns false if the run now requires more. A thread's requirement is raised to `offered`, so
 * that it never resumes with weaker isolation. */
bool placement_confirm(const Server *server, Db *db, json_t *run, IsolationKind offered);

/* Sets three members of `order`: the "isolation" required, the "project", and "shared", which
 * says whether the server has more than one member. */
void placement_describe(Db *db, const json_t *run, Order *order);
