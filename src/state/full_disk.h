/* When the disk is full, any step of a run can fail, with a message that may not mention the disk.
 * The supervisor and the commands pass such errors through this module, so that the user is told
 * the real cause. */
#pragma once

#include "base/error.h"

/* If *error happened because the disk of the state directory is full, rewrites its message to say
 * so and what to do. `id` is the run whose work waits for room, or NULL if nothing has been done
 * yet. Returns whether it rewrote the message. */
bool full_disk_explain(const char *state, const char *id, GError **error);
