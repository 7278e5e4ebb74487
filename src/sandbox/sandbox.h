/* The supervisor's handle on one sandbox. The caller must have no other thread while it makes one,
 * and the sandbox dies with the caller. */
#pragma once

#include "sandbox/spec.h"

/* How often sandbox_check() wants to be called. */
enum {
    SANDBOX_CHECK_MS = 100
};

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
