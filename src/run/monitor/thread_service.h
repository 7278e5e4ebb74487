/* The supervisor's side of a thread: a socket in the scratch directory, which no sandbox sees.
 *
 * A client sends one message. "exec" is answered with "secrets" and "session", and "secrets" with
 * "secrets" and a "tmpfs" for each TmpfsRoot, with its "path"; each brings a descriptor. "sleep"
 * ends the sandbox. The thread is in use for as long as the connection of an "exec" stays open. */
#pragma once

#include "run/monitor/supervise.h"
#include "state/state.h"

enum {
    THREAD_CLIENTS_MAX = 256
};

typedef struct ThreadService ThreadService;

/* Borrows the sandbox, and `secrets`, which are those that it can read. */
ThreadService *thread_service_new(const Scratch *scratch, Sandbox *sandbox,
                                  const GPtrArray *secrets, uint64_t idle_ms, GError **error);

Task thread_service_task(ThreadService *host);

/* Whether it ended because a client asked. */
bool thread_service_was_asked(const ThreadService *host);

void thread_service_free(ThreadService *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThreadService, thread_service_free)
