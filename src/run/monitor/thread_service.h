/* The service through which other Postern processes reach a thread whose sandbox is up. It runs in
 * the thread's supervisor, and listens on a Unix socket in the scratch directory, which no sandbox
 * can see. state/thread_connection.h is the client. A client sends one message:
 *
 *   exec      The answers are "secrets", the secret values that the thread can read, and
 *             "session", a channel to the sandbox's init on which to start a command.
 *   secrets   The answers are "secrets", and a "tmpfs" with its "path" for each of the
 *             sandbox's in-memory directories (TmpfsRoot).
 *   sleep     The sandbox is shut down, and the thread becomes idle. There is no answer.
 *
 * Each answer carries a descriptor. The thread counts as in use for as long as the connection of an
 * "exec" stays open. */
#pragma once

#include "run/monitor/supervise.h"
#include "state/state.h"

enum {
    THREAD_CLIENTS_MAX = 256
};

typedef struct ThreadService ThreadService;

/* Starts listening. Borrows `sandbox`, and `secrets`, which are the secrets that the sandbox can
 * read. The service shuts the sandbox down once the thread has been unused for `idle_ms`. */
ThreadService *thread_service_new(const Scratch *scratch, Sandbox *sandbox,
                                  const GPtrArray *secrets, uint64_t idle_ms, GError **error);

/* Returns the task through which supervise() runs the service. */
Task thread_service_task(ThreadService *service);

/* Whether the sandbox was shut down because a client sent "sleep". */
bool thread_service_was_asked(const ThreadService *service);

void thread_service_free(ThreadService *service);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThreadService, thread_service_free)
