/* Runs one of Postern's own commands to its end, in a fresh sandbox with no network. Postern uses
 * this whenever it must open files that a run could have written, so that a hostile file can harm
 * only that sandbox. */
#pragma once

#include "sandbox/identity.h"
#include "sandbox/limits/resources.h"
#include "sandbox/mounts/mount_plan.h"

typedef struct {
    const Identity *identity;
    const Limits *limits;    /* time and processes are enforced, and memory is watched */
    const MountPlan *mounts; /* added to the system's /usr and /etc, git, and an empty /tmp */
    const char *const *argv; /* one of Postern's helper programs must also be in `mounts` */
    const char *const *env;  /* added to PATH and HOME=/tmp; may be NULL */
    const char *cwd;
    /* fds[i] becomes the command's descriptor i. If no stderr is given, what the command prints
     * there becomes the error's message. */
    const int *fds;
    size_t fd_count;
    const char *const *written_dirs; /* host directories under the disk limit; or NULL */
} SandboxJob;

/* True if the command exited with 0. Every process of the job is dead on return. */
bool sandbox_job_run(const SandboxJob *job, GError **error);

/* Builds a sandbox as a run would, and sets *holds to how this host enforces each limit. */
bool sandbox_probe_limits(const Identity *identity, const Limits *limits, LimitEnforcement *holds,
                          GError **error);
