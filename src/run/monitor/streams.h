/* Carries stdin, stdout and stderr between the user and a sandbox, which never gets the user's own
 * descriptors: it could reopen a file through /proc, or type into a terminal.
 *
 * A stream that is a terminal is the sandbox's terminal inside, and any other is a pipe. */
#pragma once

#include "sandbox/identity.h"
#include "state/output_log.h"

typedef struct Streams Streams;

/* Unless `connected`, there is no input, and the output goes to the log alone. */
Streams *streams_new(const Identity *identity, bool connected, GError **error);

/* Three, for SandboxSpec. */
const int *streams_sandbox_fds(const Streams *streams);

/* Whether the sandbox gets each key as it is typed, Ctrl-C and Ctrl-Z included. */
bool streams_are_interactive(const Streams *streams);

/* Once the sandbox is made. Takes `terminal`, which may be -1. Starts a thread for each direction,
 * so that a slow reader never holds up the supervisor. */
void streams_start(Streams *streams, int terminal, OutputLog *log);

void streams_resize(const Streams *streams);

/* Give the user's terminal back, and take it again. */
void streams_suspend(Streams *streams);
void streams_resume(Streams *streams);

/* Once the command has ended: delivers the rest of its output, and restores the terminal. */
void streams_free(Streams *streams);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Streams, streams_free)

/* Waits for the last output. The command wrote to a pipe and could not see a full disk behind it,
 * so that is an error here. */
bool streams_finish(Streams *streams, GError **error);

/* After that: our end of a stream that something inside still holds open, borrowed; or -1. */
int streams_unfinished(const Streams *streams, OutputSource source);
