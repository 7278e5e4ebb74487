/* Carries out an attempt at a thread, for perform.c. The worker starts the thread's sandbox from
 * its last checkpoint, runs each command that the server has queued, and stores a new checkpoint
 * after each one. The attempt ends when the thread has been idle for the order's `idle_ms`, when
 * the server stops the thread or wants its slot, or when the worker shuts down. The thread's next
 * command then starts a new attempt, on any worker. */
#pragma once

#include "worker/attempt.h"

/* Returns the "end" member of the attempt's last report, or NULL with an error. */
json_t *attempt_perform_thread(Attempt *attempt, GError **error);
