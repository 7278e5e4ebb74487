/* The command line's side of a thread: starts the thread's supervisor as a background process,
 * and runs commands in the thread. A thread that goes unused becomes idle: its supervisor exits
 * and its files stay. The next command wakes it, by starting a supervisor with the original
 * options.
 *
 * In each function, `state` is the state directory. Each prints its own errors on stderr. */
#pragma once

#include "cli/run_flags.h"

#include "state/run_connection.h"

/* Starts a new thread. `arguments` is the argument list of `postern thread new`, with the
 * command's name first. Returns the thread's id once it accepts commands, or NULL on failure. */
char *thread_start_new(const char *state, char **arguments);

/* Fills `spec` with the options that thread `id` was started with. `spec` must start zeroed, and
 * the caller must clear it even after a failure. */
bool thread_start_read_flags(const char *state, const char *id, RunSpec *spec);

/* Wakes thread `id` if it is idle. It then stays awake until `connection` is closed. On failure,
 * prints the reason and returns false. */
bool thread_start_connect(RunConnection *connection, const char *state, const char *id);

/* Runs `command` in thread `id` on this process's standard streams, after waking the thread if
 * it is idle. Returns the command's exit status, or EXIT_FAILED if the command could not be run. */
int thread_start_command(const char *state, const char *id, char *const *command);
