/* Runs `postern` for whatever acts on a run. That must be done by a process with one thread, and
 * this way the dashboard can do only what the command line can. */
#pragma once

#include "dashboard/local.h"

/* Beside this program, as in the build tree, or in the bin that goes with its libexec. */
char *subcommand_find_program(GError **error);

/* `words` follow the program's name. The two descriptors may be -1. A failure is a refusal in the
 * command's own words. The command is killed when the server stops. */
bool subcommand_run(Local *local, const char *const *words, int in_fd, int out_fd, GError **error);

#define subcommand_run_words(local, error, ...) \
    subcommand_run(local, (const char *const[]){__VA_ARGS__, NULL}, -1, -1, error)
