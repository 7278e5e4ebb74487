/* The event loop of an attempt, which runs while its steps do. The loop sends the server the steps'
 * output, and what they write in the state directory: network decisions, approvals that wait, the
 * record, and the progress of a publication. In the other direction, it passes on the server's
 * answers to approvals, and its requests to revoke or replace the run's GitHub token. Only the
 * attempt's own POSIX thread calls these functions. */
#pragma once

#include "worker/attempt.h"

/* Runs one round of the loop: waits up to a tenth of a second, and handles whatever has happened.
 * A step that has ended is reaped, and its `feed` becomes -1. */
void watch_once(Attempt *attempt);

/* Starts a step, runs the loop until that step ends, and returns its result (job_protocol.h).
 * `in_fd` and `out_fd` are the step's stdin and stdout, or -1. */
json_t *watch_run_step(Attempt *attempt, JobStep kind, int in_fd, int out_fd, GError **error);

/* Calls watch_run_step() for a step whose result is {"record"}, and returns that record. */
Record *watch_run_step_for_record(Attempt *attempt, JobStep kind, int in_fd, GError **error);

/* Kills only the current step. The attempt, and a thread's supervisor, go on. */
void watch_kill_step(Attempt *attempt);

/* Adds what has been printed on stdout to the next report, as the agent's "answer", and empties the
 * attempt's `answer`. Returns that JSON string, which the pending report owns. */
json_t *watch_take_answer(Attempt *attempt);
