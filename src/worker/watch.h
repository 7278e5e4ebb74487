/* Attends to an attempt's steps: their output and files go to the server, and its news to them. */
#pragma once

#include "worker/attempt.h"

/* Waits a moment for something to happen, and sees to it. A step that has ended is reaped. */
void watch_once(Attempt *attempt);

/* Kills the step at hand, and not the attempt. */
void watch_kill_step(Attempt *attempt);

/* Makes what was printed on stdout the pending "answer", and returns it. */
json_t *watch_take_answer(Attempt *attempt);
