/* What a sandbox's first process does between clone() and executing postern-init: it joins the
 * cgroups, opens the edge's sockets, builds the file tree, drops its privileges and sets its
 * limits. sandbox.c calls this in the child. None of the run's code has started yet.
 *
 * The child talks to the supervisor on a channel (base/channel.h). It first waits for "proceed",
 * which says which limits it must set itself. It then sends "port" with each listening socket,
 * "root" with its root directory, "removals" with the descriptor of mounts/mount_removal.h if it
 * has one, "terminal" with a terminal's master if it has one, and "error" if a step fails. The
 * child of a privileged root also sends "map" once it is in its user namespace, and waits until the
 * supervisor has written the id maps. */
#pragma once

#include "sandbox/limits/cgroup.h"
#include "sandbox/spec.h"

/* Confines the calling process and executes the program `init_fd`, or reports an error on `channel`
 * and exits. `cgroup` may be NULL. */
G_GNUC_NORETURN void child_setup_run(const SandboxSpec *spec, const Cgroup *cgroup, int channel,
                                     int init_fd);
