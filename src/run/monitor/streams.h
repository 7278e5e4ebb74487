/* Relays stdin, stdout and stderr between the user and a command in a sandbox, and copies the
 * output to the run's log. The supervisor and `postern thread exec` use it. The sandbox never gets
 * the user's own descriptors, because it could reopen a file through /proc, or inject keystrokes
 * into a terminal.
 *
 * If one of the user's streams is a terminal, the command gets the sandbox's pseudo-terminal for
 * it. For any other stream the command gets a pipe. Output that reaches a terminal is filtered
 * (tty/output.h), and an interactive command shares its terminal with Postern (console.h). */
#pragma once

#include "sandbox/identity.h"
#include "state/output_log.h"

typedef struct Streams Streams;

/* Creates the pipes, owned by `identity`, the host user that the command runs as. If `connected` is
 * false, the command gets no input, and its output goes only to the log. Borrows `state`, the path
 * of the state directory, and `run`, the id of the run. Its stored record has the terminal's
 * settings by the time of streams_start(). */
Streams *streams_new(const Identity *identity, bool connected, const char *state, const char *run,
                     GError **error);

/* Returns the command's stdin, stdout and stderr, for SandboxSpec. Each is a descriptor,
 * SANDBOX_TERMINAL, or -1 for no input. */
const int *streams_sandbox_fds(const Streams *streams);

/* Whether the sandbox gets each key as it is typed, Ctrl-C and Ctrl-Z included. */
bool streams_are_interactive(const Streams *streams);

/* Whether the user is at Postern's own prompt. This process should not stop itself then, or the
 * shell would get what the user types. */
bool streams_are_held(const Streams *streams);

/* Starts relaying, once the sandbox is made. Takes ownership of `terminal`, the master side of the
 * sandbox's pseudo-terminal, which may be -1. Each stream gets a POSIX thread, so that a slow
 * reader never blocks the supervisor. */
bool streams_start(Streams *streams, int terminal, OutputLog *log, GError **error);

/* Copies the size of the user's terminal to the sandbox's. */
void streams_resize(const Streams *streams);

/* For job control: streams_suspend() restores the modes of the user's terminal, and
 * streams_resume() makes it raw again if the streams are interactive. */
void streams_suspend(Streams *streams);
void streams_resume(Streams *streams);

/* Call this last, once the command has ended. Delivers any output that streams_finish() has not,
 * and restores the terminal. */
void streams_free(Streams *streams);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Streams, streams_free)

/* Optional, once the command has ended: waits for the rest of its output. Fails if output could
 * not be written, to a full disk for example, since the command wrote to a pipe and saw no
 * error. */
bool streams_finish(Streams *streams, GError **error);

/* After streams_finish(): if a process in the sandbox still has the output stream `source` open,
 * returns the reading end, borrowed. Otherwise returns -1. */
int streams_unfinished(const Streams *streams, OutputSource source);
