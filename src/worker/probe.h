/* How a scheduler learns of a worker's health. A worker listens on no port, so it is asked through
 * a socket in its own directory, and only its main loop answers: one that is stuck says nothing. */
#pragma once

#include "worker/worker.h"

/* The listening socket, or -1. */
int probe_listen(const Worker *worker, GError **error);

/* Answers those that wait, and does not block. */
void probe_answer(const Worker *worker, int listener);

/* Whether this state directory has a worker, and each that it has is "alive", or "ready": it takes
 * runs, and a server has answered its last heartbeat. The error says why not. */
bool probe_ask(const char *question, GError **error);
