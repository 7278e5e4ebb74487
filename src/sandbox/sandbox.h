/* The supervisor's handle on one sandbox. The caller must have no other thread while it makes one,
 * and the sandbox dies with the caller. */
#pragma once

#include "sandbox/identity.h"
#include "sandbox/limits/resources.h"
#include "sandbox/loopback.h"
#include "sandbox/mounts/mount_plan.h"

/* As a member of SandboxSpec.fds: the sandbox's own terminal. */
enum {
    SANDBOX_TERMINAL = -2
};

/* How often sandbox_check() wants to be called. */
enum {
    SANDBOX_CHECK_MS = 100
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
    bool is_open;     /* has the host's network, IPC and name, and the caller's reach */
    gid_t group;      /* a further one of the host's, for IDENTITY_CONFINED_ROOT alone; or 0 */
    const char *init; /* a helper that stands in for SANDBOX_INIT, or NULL */
    const char *const *argv;
    const char *const *env;
    const char *cwd;
    const int *fds; /* as in Spawn */
    size_t fd_count;
    const char *tmpfs_top; /* as `top` in tmpfs_roots_open(), for sandbox_tmpfs(); or NULL */
} SandboxSpec;

typedef enum {
    REACHED_NONE,
    REACHED_TIME,
    REACHED_MEMORY,
    REACHED_PIDS,
    REACHED_DISK,
    REACHED_FREE_SPACE,
} ReachedLimit;

typedef struct Sandbox Sandbox;

/* Builds every wall. The command does not start until sandbox_start(). */
Sandbox *sandbox_create(const SandboxSpec *spec, GError **error);

/* Kills what still runs, and waits until it is gone. */
void sandbox_free(Sandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_free)

LimitEnforcement sandbox_enforcement(const Sandbox *sandbox);

/* An array of TmpfsRoot, to which the caller may take a reference; NULL without spec.tmpfs_top. */
GArray *sandbox_tmpfs(const Sandbox *sandbox);

/* The caller takes the socket for spec.ports[index]; and the master of the terminal, or -1. */
int sandbox_take_port(Sandbox *sandbox, size_t index);
int sandbox_take_terminal(Sandbox *sandbox);

/* The caller takes a channel to init. Each is a session of sandbox/init/exec_service.h: before the
 * start, one for ports; after it, if the sandbox has no command, any. */
bool sandbox_open_channel(Sandbox *sandbox, int *channel, GError **error);

bool sandbox_start(Sandbox *sandbox, GError **error);

/* Readable when sandbox_next_event() will not block. */
int sandbox_fd(const Sandbox *sandbox);

typedef enum {
    SANDBOX_FAILED,
    SANDBOX_ENDED,
    SANDBOX_GOES_ON,
    SANDBOX_STOPPED, /* the command was suspended */
} SandboxEvent;

SandboxEvent sandbox_next_event(Sandbox *sandbox, GError **error);

/* SIGKILL ends everything; for the others see sandbox/init/init.c. */
void sandbox_signal(const Sandbox *sandbox, int signal_number);

/* A limit that is up to the caller to act on, and that the run is now over. */
ReachedLimit sandbox_check(Sandbox *sandbox);

/* Waits until every process is dead. The command's exit status, or 128 + a signal. */
int sandbox_wait(Sandbox *sandbox);

/* After sandbox_wait(): a limit at which the kernel refused or killed something. */
ReachedLimit sandbox_kernel_limit(const Sandbox *sandbox);

/* "time", "memory", "pids", "disk" or "free_space"; NULL for none. */
const char *reached_limit_name(ReachedLimit reached);
