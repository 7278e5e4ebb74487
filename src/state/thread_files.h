/* The files that a thread keeps in its scratch directory, which outlasts each of its sandboxes. A
 * thread's record is "running" while a supervisor has that directory, "idle" from the end of one
 * supervisor to the start of the next, and "finished" once the thread is stopped. */
#pragma once

#include "base/json.h"
#include "state/state.h"

/* These two store and load the command line that started the thread, so that a later command can
 * start its sandbox again. The object has "arguments" and "cwd", with strings escaped as in C. */
bool thread_save_command_line(const Scratch *scratch, const json_t *command_line, GError **error);
json_t *thread_load_command_line(const char *state, const char *id, GError **error);

/* Marks the scratch directory as an idle thread's, so that it is not taken for that of a dead
 * supervisor. Call this once the record is saved as idle. With `durable`, the thread's files are
 * synced to disk first. */
bool thread_mark_idle(const Scratch *scratch, bool durable, GError **error);
bool thread_is_marked_idle(const char *state, const char *id);

/* Removes the idle mark and all else that the last supervisor left in the scratch directory. Only
 * the workspace, the setup layer and the stored command line stay. */
bool thread_clean_scratch(const Scratch *scratch, GError **error);
