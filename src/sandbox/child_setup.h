/* What a sandbox's first process does between clone() and becoming init.
 *
 * On the channel it gets "proceed", with how the limits are held. It sends a "port" for each
 * socket, "root", "terminal" if it has one, and "error" if a step fails. Started by privileged
 * root, it also sends "map" once it is in its user namespace, and waits for a reply. */
#pragma once

#include "sandbox/limits/cgroup.h"
#include "sandbox/spec.h"

/* `cgroup` may be NULL. Executes `init_fd` behind all the walls, or exits. */
G_GNUC_NORETURN void child_setup_run(const SandboxSpec *spec, const Cgroup *cgroup, int channel,
                                     int init_fd);
