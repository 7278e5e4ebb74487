/* The supervisor's event loop. It starts the command in a sandbox that is already built, and runs
 * until the sandbox's last process is dead. Meanwhile it forwards signals, follows the user's
 * terminal, enforces the limits that the kernel does not, and reads the edge's messages. If the
 * edge dies, the run is ended. `postern thread exec` shares the signal functions at the end. */
#pragma once

#include "edge/client.h"
#include "model/observer.h"
#include "run/monitor/streams.h"
#include "sandbox/sandbox.h"

#include <signal.h>

typedef struct {
    int status;            /* the command's exit status */
    ReachedLimit ended_by; /* the limit for which the supervisor ended the run, if any */
    bool interrupted;      /* the command was sent a signal that asks it to end */
} CommandOutcome;

/* More work for the loop. `serve` is called on every turn of the loop: whenever `fd`, which may be
 * -1, is readable, and at least at each check of the limits. It must not block. */
typedef struct {
    int fd;
    void (*serve)(void *data); /* NULL for an unused slot */
    void *data;
} Task;

enum {
    TASKS_MAX = 5
};

/* Runs the command, and fills in *outcome. Takes ownership of `streams`, whose output is copied to
 * `log`. Returns false if supervision failed, not if the command did. The sandbox is dead on return
 * in either case. */
bool supervise(Sandbox *sandbox, Edge *edge, Streams *streams, OutputLog *log,
               const Observer *observer, const Task tasks[TASKS_MAX], CommandOutcome *outcome,
               GError **error);

/* Blocks the signals that are to be forwarded to the command, and returns a signalfd for them, or
 * -1. Saves the previous signal mask in *before. */
int supervise_take_signals(sigset_t *before);

/* Undoes supervise_take_signals(): drops the pending signals, closes `signals` and restores the
 * mask. A later signal can then end this process while it waits for a slow reader of its output. */
void supervise_return_signals(int signals, const sigset_t *before);

/* Restores the terminal and stops this process, so that the user's shell sees a stopped job.
 * Returns when the process is continued. */
void supervise_suspend(Streams *streams);
