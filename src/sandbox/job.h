/* One of Postern's own commands, run to its end in a fresh sandbox with no network. This is how
 * files that a run could write are opened. */
#pragma once

#include "sandbox/identity.h"
#include "sandbox/limits/resources.h"
#include "sandbox/mounts/mount_plan.h"

typedef struct {
    const Identity *identity;
    const Limits *limits;    /* time and processes are enforced, and memory is watched */
    const MountPlan *mounts; /* added to the system's /usr and /etc, git, and an empty /tmp */
    const char *const *argv; /* a helper program needs a mount of its own */
    const char *const *env;  /* added to PATH and HOME=/tmp; may be NULL */
    const char *cwd;
    const int *fds; /* as in Spawn; with no descriptor 2, what it prints there is the error */
    size_t fd_count;
    const char *const *written_dirs; /* as in SandboxSpec */
} SandboxJob;

/* True if the command exited with 0. Every process of the job is dead on return. */
bool sandbox_job_run(const SandboxJob *job, GError **error);

/* Builds a sandbox as a run would, to learn how this machine holds each limit. */
bool sandbox_probe_limits(const Identity *identity, const Limits *limits, LimitEnforcement *holds,
                          GError **error);
