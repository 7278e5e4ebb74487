/* Tells an interactive `thread exec` what its thread's supervisor, which has no terminal, cannot:
 * that a host was blocked, or that an approval waits. It follows the thread's stored files, and
 * posts what is new on run/monitor/notice_board.h. */
#pragma once

#include <glib.h>

typedef struct ThreadWatch ThreadWatch;

/* Hosts that were blocked before this call are not posted. Approvals that still wait are. */
ThreadWatch *thread_watch_new(const char *state, const char *id);
void thread_watch_free(ThreadWatch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThreadWatch, thread_watch_free)

/* Posts what has happened since the last call. Does not block. */
void thread_watch_check(ThreadWatch *watch);
