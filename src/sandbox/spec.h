/* The description of a sandbox that is to be built. */
#pragma once

#include "sandbox/identity.h"
#include "sandbox/limits/resources.h"
#include "sandbox/loopback.h"
#include "sandbox/mounts/mount_plan.h"

/* As a member of SandboxSpec.fds: the sandbox's own terminal. */
enum {
    SANDBOX_TERMINAL = -2
};

#define SANDBOX_INIT "postern-init"

typedef enum {
    FILTER_STRICT,
    FILTER_NESTED, /* may make namespaces of its own */
    FILTER_NONE,
} Filtering;

typedef struct {
    const Identity *identity;
    const Limits *limits;
    const char *cgroup_journal;      /* see cgroup_create(); NULL to use no cgroup */
    const char *const *written_dirs; /* host directories for the disk limit; NULL for none */
    const MountPlan *mounts;
    const LoopbackPort *ports;
    size_t port_count;
    Filtering filtering;
    bool is_unconfined; /* has the host's network, IPC and name, and the caller's reach */
    gid_t group;        /* a further one of the host's, for IDENTITY_CONFINED_ROOT alone; or 0 */
    const char *init;   /* a helper that stands in for SANDBOX_INIT, or NULL */
    const char *const *argv;
    const char *const *env;
    const char *cwd;
    const int *fds; /* as in Spawn */
    size_t fd_count;
    const char *tmpfs_top; /* as `top` in tmpfs_roots_open(), for sandbox_tmpfs(); or NULL */
} SandboxSpec;
