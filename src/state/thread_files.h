/* The files that a thread keeps in its scratch directory, which outlasts each of its sandboxes. A
 * thread's record is "running" while a supervisor has that directory, "idle" from the end of one
 * supervisor to the start of the next, and "finished" once the thread is stopped. */
#pragma once

#include "base/json.h"
#include "state/state.h"

/* A thread that an earlier release made has its command line here, with any secret that is in it.
 * The object has "arguments" and "cwd", with strings escaped as in C. The file is removed once the
 * thread has woken and its options are stored as run/plan/saved_options.h describes. For any other
 * thread, loading fails with ENOENT. */
void thread_remove_command_line(const Scratch *scratch);
json_t *thread_load_command_line(const char *state, const char *id, GError **error);

/* Marks the scratch directory as an idle thread's, so that it is not taken for that of a dead
 * supervisor. Call this once the record is saved as idle. With `durable`, the thread's files are
 * synced to disk first. */
bool thread_mark_idle(const Scratch *scratch, bool durable, GError **error);
bool thread_is_marked_idle(const char *state, const char *id);

/* Removes the idle mark and all else that the last supervisor left in the scratch directory. Only
 * the workspace, the setup layer and the stored command line stay. */
bool thread_clean_scratch(const Scratch *scratch, GError **error);
