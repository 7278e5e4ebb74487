/* Builds a sandbox out of Linux namespaces, and is the supervisor's handle on it while it runs.
 *
 * sandbox_create() clones a child, which confines itself (child_setup.h) and becomes postern-init,
 * process 1 of the sandbox. sandbox_start() tells init to start the command. The supervisor then
 * polls sandbox_fd() for events and calls sandbox_check() at intervals, and at last calls
 * sandbox_wait(). Messages from inside are not trusted.
 *
 * The caller must have only one thread while it creates a sandbox. The sandbox dies when the caller
 * does. */
#pragma once

#include "sandbox/spec.h"

/* How often the supervisor should call sandbox_check(). */
enum {
    SANDBOX_CHECK_MS = 100
};

typedef enum {
    REACHED_NONE,
    REACHED_TIME,
    REACHED_MEMORY,
    REACHED_PIDS,
    REACHED_DISK,       /* the run has written more than its limit */
    REACHED_FREE_SPACE, /* the host's file system is nearly full */
} ReachedLimit;

typedef struct Sandbox Sandbox;

/* Builds the sandbox with all of its restrictions. The command does not run until
 * sandbox_start(). */
Sandbox *sandbox_create(const SandboxSpec *spec, GError **error);

/* Kills every process that is left in the sandbox, and waits until they are gone. */
void sandbox_free(Sandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_free)

/* How each limit is enforced on this host. */
LimitEnforcement sandbox_enforcement(const Sandbox *sandbox);

/* The sandbox's tmpfs mounts, as an array of TmpfsRoot to which the caller may take a reference.
 * NULL for a sandbox with a kernel of its own, unless spec.tmpfs_top was set. */
GArray *sandbox_tmpfs(const Sandbox *sandbox);

/* A descriptor, borrowed, for spec.work_tree as it is mounted in the sandbox; or -1. Unlike the
 * directories beneath an overlay, it shows the files as the run sees them, and inotify works on it.
 */
int sandbox_work_tree(const Sandbox *sandbox);

/* The path of a tmpfs that sandbox_check() has found full, or NULL. */
const char *sandbox_full_tmpfs(const Sandbox *sandbox);

/* Hands over the listening socket for spec.ports[index]. The caller closes it. */
int sandbox_take_port(Sandbox *sandbox, size_t index);

/* Opens one more listening socket inside, and returns it or -1. Not for a sandbox with a kernel of
 * its own. */
int sandbox_listen(const Sandbox *sandbox, const LoopbackPort *port, GError **error);

/* Hands over the supervisor's end of the sandbox's terminal (see terminal.h), or -1 if it has
 * none. */
int sandbox_take_terminal(Sandbox *sandbox);

/* Opens a new socket to init, for the protocol of init/exec_service.h; the caller closes *channel.
 * One that is opened before sandbox_start() only makes connections to ports inside. One that is
 * opened later can also run a command or replace files. */
bool sandbox_open_channel(Sandbox *sandbox, int *channel, GError **error);

/* For a thread, before sandbox_start(): counts `earlier_ms` towards the time limit, and the files
 * that changed since *since_ns towards the disk limit. For a first sandbox *since_ns is 0, and is
 * set to the value to give the later ones. Returns the limit that has nothing left, if any. */
ReachedLimit sandbox_carry_over(Sandbox *sandbox, uint64_t earlier_ms, int64_t *since_ns);

bool sandbox_start(Sandbox *sandbox, GError **error);

/* A descriptor that is readable when sandbox_next_event() will not block. */
int sandbox_fd(const Sandbox *sandbox);

typedef enum {
    SANDBOX_FAILED,  /* the error says why */
    SANDBOX_ENDED,   /* call sandbox_wait() for the status */
    SANDBOX_GOES_ON, /* nothing that the caller must act on */
    SANDBOX_STOPPED, /* the command was suspended */
} SandboxEvent;

SandboxEvent sandbox_next_event(Sandbox *sandbox, GError **error);

/* Sends a signal to init. SIGKILL ends the whole sandbox, SIGTSTP and SIGCONT stop and continue it,
 * and init passes any other on to the command. */
void sandbox_signal(const Sandbox *sandbox, int signal_number);

/* Measures the limits that the kernel does not enforce. If one is exceeded, returns it, and the
 * caller must end the run. */
ReachedLimit sandbox_check(Sandbox *sandbox);

/* Waits until every process is dead. Returns the command's exit status, or 128 + a signal's
 * number. */
int sandbox_wait(Sandbox *sandbox);

/* After sandbox_wait(): the limit at which the kernel killed a process or refused a fork, if
 * any. */
ReachedLimit sandbox_kernel_limit(const Sandbox *sandbox);

/* "time", "memory", "pids", "disk" or "free_space"; NULL for none. */
const char *reached_limit_name(ReachedLimit reached);
