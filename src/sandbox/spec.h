/* The description of a sandbox that is to be built: who runs in it, which files and ports it has,
 * its limits and its command. The supervisor fills one in and passes it to sandbox_create(), or to
 * an isolation back end. Every pointer is borrowed and trusted. */
#pragma once

#include "sandbox/identity.h"
#include "sandbox/limits/resources.h"
#include "sandbox/loopback.h"
#include "sandbox/mounts/mount_plan.h"

/* A value for SandboxSpec.fds: connect this descriptor to a new terminal inside the sandbox. */
enum {
    SANDBOX_TERMINAL = -2
};

#define SANDBOX_INIT "postern-init"

typedef enum {
    FILTER_STRICT, /* the usual seccomp filter */
    FILTER_NESTED, /* also lets the command make namespaces and mounts of its own */
    FILTER_NONE,   /* no seccomp filter */
} Filtering;

typedef struct {
    const Identity *identity;
    const Limits *limits;
    const char *cgroup_journal;      /* a file for cgroup_create(); NULL to use no cgroup */
    const char *const *written_dirs; /* host directories under the disk limit; or NULL */
    const MountPlan *mounts;
    const LoopbackPort *ports; /* to listen on inside, for the edge; see sandbox_take_port() */
    size_t port_count;
    Filtering filtering;
    bool is_unconfined; /* shares the host's network, IPC and name, and keeps the caller's access */
    gid_t group;        /* one more host group, for IDENTITY_CONFINED_ROOT only; or 0 */
    const char *init;   /* a helper program to run in place of SANDBOX_INIT, or NULL */
    const char *const *argv; /* NULL for a thread's sandbox, which has no command of its own */
    const char *const *env;
    const char *cwd;
    const int *fds; /* fds[i] becomes the command's descriptor i; -1 is /dev/null */
    size_t fd_count;
    /* If not NULL, sandbox_tmpfs() gives the tmpfs mounts below this directory; "" means all. */
    const char *tmpfs_top;
    const char *work_tree; /* for sandbox_work_tree(): a directory below `tmpfs_top`; or NULL */
} SandboxSpec;
