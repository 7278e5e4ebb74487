/* The service through which other Postern processes reach a run or a thread whose sandbox is up. It
 * runs in the supervisor, and listens on a Unix socket in the scratch directory, which no sandbox
 * can see. state/run_connection.h is the client. A client sends one message:
 *
 *   exec      For a thread. The answers are "secrets", the secret values to hide and to look for,
 *             and "session", a channel to the sandbox's init on which to start a command.
 *   files     The answers are "secrets", and a "tmpfs" with its "path" for each of the sandbox's
 *             in-memory directories (TmpfsRoot).
 *   sync      The answers are "secrets", "session", and "tree", the top of the work tree.
 *   sleep     A thread's sandbox is shut down, and the thread becomes idle. There is no answer.
 *
 * Each of those answers carries a descriptor. A thread counts as in use for as long as the
 * connection of an "exec" stays open. Other modules add requests with run_service_on(). */
#pragma once

#include "run/monitor/supervise.h"
#include "state/state.h"

enum {
    RUN_CLIENTS_MAX = 256
};

typedef struct RunService RunService;

/* Starts listening. Borrows `sandbox`, and `secrets`, which are the secrets that clients are
 * given. The service shuts a thread's sandbox down once it has been unused for `idle_ms`, which is
 * 0 for any other run. */
RunService *run_service_new(const Scratch *scratch, Sandbox *sandbox, const GPtrArray *secrets,
                            uint64_t idle_ms, GError **error);

/* Returns the answer to `request`, a message with a "type"; or NULL, and the client gets the error.
 * It is called in the supervisor's event loop, so it must not wait for anything. */
typedef json_t *(*RunHandler)(void *data, const json_t *request, GError **error);

/* Has `handler` answer the messages of this `type`, which clients send with run_ask(). */
void run_service_on(RunService *service, const char *type, RunHandler handler, void *data);

/* Returns the task through which supervise() runs the service. */
Task run_service_task(RunService *service);

/* Whether the sandbox was shut down because a client sent "sleep". */
bool run_service_was_asked(const RunService *service);

void run_service_free(RunService *service);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunService, run_service_free)
