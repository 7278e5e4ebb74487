/* The last steps before a process becomes postern-init: it starts a session with a terminal of its
 * own, arranges its descriptors, loads the seccomp filters and executes init. child_setup.c uses
 * this on the host's kernel, and postern-guest under gVisor or in a VM. */
#pragma once

#include "sandbox/spec.h"

/* Loads the sandbox's seccomp filters into the calling process. With `pinned`, they also forbid a
 * change of CPU affinity, which is how the CPU limit is kept where there is no cgroup. */
bool start_init_load_filters(Filtering filtering, bool pinned, GError **error);

/* Executes the program `init_fd`, with the command and descriptors of `spec`. If the spec asks for
 * a terminal, first sends its master on `channel` in a "terminal" message. On failure, sends
 * "error" and exits. */
G_GNUC_NORETURN void start_init_exec(const SandboxSpec *spec, bool pinned, int channel,
                                     int init_fd);
