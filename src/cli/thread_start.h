/* Starts a thread's supervisor in the background, and wakes one that is idle. */
#pragma once

#include "cli/run_flags.h"

/* `arguments` are those of `postern thread new`, from "new" on. Returns the id once the thread
 * takes commands; else NULL, and the supervisor has said why. */
char *thread_start_new(const char *state, char **arguments);

/* Reads the options that the thread was made with. Says what is wrong if it fails. */
bool thread_start_read_flags(const char *state, const char *id, RunSpec *spec);

/* Runs the command there, and returns the exit status. Says what goes wrong. */
int thread_start_command(const char *state, const char *id, char *const *command);
