/* Attends to an attempt's steps: their output and files go to the server, and its news to them. */
#pragma once

#include "worker/attempt.h"

/* Waits a moment for something to happen, and sees to it. A step that has ended is reaped. */
void watch_once(Attempt *attempt);

/* Starts a step, attends to it, and returns its result. */
json_t *attempt_step(Attempt *attempt, const char *name, int in_fd, int out_fd, GError **error);

/* As attempt_step(), for a step whose result is a record. */
Record *attempt_step_for_record(Attempt *attempt, const char *name, int in_fd, GError **error);

/* Kills the step at hand, and not the attempt. */
void watch_kill_step(Attempt *attempt);

/* Makes what was printed on stdout the pending "answer", and returns it. */
json_t *watch_take_answer(Attempt *attempt);
