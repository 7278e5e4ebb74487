/* Attends to a sandbox from the start of its command to the death of its last process: signals,
 * the terminal, the limits that the kernel does not hold, and the life of the edge. */
#pragma once

#include "edge/client.h"
#include "model/observer.h"
#include "run/monitor/streams.h"
#include "sandbox/sandbox.h"

#include <signal.h>

typedef struct {
    int status;            /* the command's */
    ReachedLimit ended_by; /* the limit for which the supervisor ended the run, if any */
    bool interrupted;      /* a signal was passed on to it */
} Outcome;

/* Something more to see to: whenever `fd`, which may be -1, is readable, and at each check of the
 * limits. It must not block. */
typedef struct {
    int fd;
    void (*serve)(void *data); /* NULL for no chore */
    void *data;
} Task;

enum {
    TASKS_MAX = 2
};

/* Takes `streams`. However it ends, the sandbox is dead on return. */
bool supervise(Sandbox *sandbox, Edge *edge, Streams *streams, OutputLog *log,
               const Observer *observer, const Task tasks[TASKS_MAX], Outcome *outcome,
               GError **error);

/* A descriptor for the signals that are meant for the command, or -1. */
int supervise_take_signals(sigset_t *before);

/* Drops those that are pending. A later one can end a wait for a slow reader. */
void supervise_return_signals(int signals, const sigset_t *before);

/* Stops this process, so that the user's shell sees a stopped job. */
void supervise_suspend(Streams *streams);
