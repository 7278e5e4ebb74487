/* What a thread keeps. It is a run whose scratch directory outlasts its sandbox, and its record is
 * "running" while a supervisor has that directory, "idle" between two, and "finished" once stopped.
 *
 * Whoever captures a thread's change or writes its record holds the thread's lock meanwhile. */
#pragma once

#include "base/json.h"
#include "state/state.h"

/* How to start it again: {"arguments", "cwd"}, with escapes as in C. */
bool thread_save_recipe(const Scratch *scratch, const json_t *recipe, GError **error);
json_t *thread_load_recipe(const char *state, const char *id, GError **error);

/* Waits for it. The error has the code ENOENT if the thread has been stopped. */
int thread_lock(const char *state, const char *id, GError **error);

/* Once its record is saved as idle. With `durable`, its files are on the disk first. */
bool thread_mark_idle(const Scratch *scratch, bool durable, GError **error);
bool thread_is_marked_idle(const char *state, const char *id);

/* Removes that mark, and all that the last supervisor left beside the workspace. */
bool thread_tidy(const Scratch *scratch, GError **error);
