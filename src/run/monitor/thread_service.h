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

typedef struct ThreadHost ThreadHost;

/* Borrows the sandbox, and `secrets`, which are those that it can read. */
ThreadHost *thread_host_new(const Scratch *scratch, Sandbox *sandbox, const GPtrArray *secrets,
                            uint64_t idle_ms, GError **error);

Chore thread_host_chore(ThreadHost *host);

/* Whether it ended because a client asked. */
bool thread_host_was_asked(const ThreadHost *host);

void thread_host_free(ThreadHost *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThreadHost, thread_host_free)
