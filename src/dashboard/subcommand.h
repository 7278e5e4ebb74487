/* Runs `postern` as a child process, for the dashboard's handlers that act on a run. The
 * dashboard is multi-threaded, and that work needs a single-threaded process. This way, too, the
 * dashboard can do only what the command line can. */
#pragma once

#include "dashboard/local.h"

/* Returns the path of `postern`, for the caller to free. It is looked for beside this program,
 * as in the build tree, and then in the bin directory of the same installation. */
char *subcommand_find_program(GError **error);

/* Runs `postern` with the arguments `words`, and waits for it. `in_fd` and `out_fd` become its
 * stdin and stdout; -1 means /dev/null.
 *
 * If the command fails, the error is HTTP 409 with what the command printed on stderr. The error
 * is 503 if too many commands are running, or if the command was killed because it took too long
 * or the dashboard is stopping. */
bool subcommand_run(Local *local, const char *const *words, int in_fd, int out_fd, GError **error);

/* Calls subcommand_run() with the remaining arguments as its words, and with no stdin or stdout. */
#define subcommand_run_words(local, error, ...) \
    subcommand_run(local, (const char *const[]){__VA_ARGS__, NULL}, -1, -1, error)
