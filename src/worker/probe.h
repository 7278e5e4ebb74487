/* Health probes, with which a service manager such as Kubernetes checks a worker by running
 * `postern worker --probe`. A worker listens on no port, so the probe connects to a Unix socket in
 * the worker's state directory. Only the worker's main loop answers, so a worker whose main loop is
 * stuck fails the probe. */
#pragma once

#include "worker/worker.h"

/* Creates the worker's probe socket, and returns it; or -1. */
int probe_listen(const Worker *worker, GError **error);

/* Sends the worker's health to each probe that is waiting on `listener`. Does not block. */
void probe_answer(const Worker *worker, int listener);

/* Probes every worker in the user's state directory. `question` is "alive", which asks only for an
 * answer, or "ready", which also asks that the worker takes runs and that the server answered its
 * last heartbeat. Fails, with the reason, if any worker does not pass or if none is running. */
bool probe_ask(const char *question, GError **error);
