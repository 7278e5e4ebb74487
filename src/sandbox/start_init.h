/* The last steps of a sandbox's first process, on whichever kernel: a session and a terminal of its
 * own, the filters, and init. */
#pragma once

#include "sandbox/spec.h"

/* `pinned` keeps it on the CPUs that it has. */
bool start_init_load_filters(Filtering filtering, bool pinned, GError **error);

/* Sends "terminal" on the channel if there is one, and executes `init_fd`; or sends "error". */
G_GNUC_NORETURN void start_init_exec(const SandboxSpec *spec, bool pinned, int channel,
                                     int init_fd);
