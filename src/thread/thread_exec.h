/* Runs one command in a thread whose sandbox is up, for `postern thread exec` and for a worker's
 * job. This process relays the command's stdin, stdout, stderr and signals itself, over a channel
 * to the sandbox's init (sandbox/init/exec_service.h). In both functions, the supervisor of thread
 * `id` must have answered RUN_REQUEST_EXEC on `connection`. */
#pragma once

#include "state/output_log.h"
#include "thread/thread.h"

/* Opens the thread's output log for appending, and writes `command` there as a shell would show it,
 * with secret values starred out. */
OutputLog *thread_exec_open_log(const RunConnection *connection, const char *state, const char *id,
                                char *const *command, GError **error);

/* Runs `command` to its end, and copies its output to `log`. Returns its exit status, or -1 with
 * the error set if the sandbox was lost or the output could not be written. */
int thread_exec(const RunConnection *connection, const char *state, const char *id,
                char *const *command, OutputLog *log, GError **error);
