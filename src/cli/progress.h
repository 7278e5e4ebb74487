/* Shows on stderr what a command is doing. The code that does the work reports to an Observer
 * (model/observer.h), and this module is the command line's Observer. It prints notices, asks
 * the user's questions, and shows a line such as "publishing... 3s" for a step that takes over a
 * second. */
#pragma once

#include "model/observer.h"

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    Observer observer; /* pass its address to the code that does the work */
    bool quiet;        /* print only warnings */
    pid_t ticker;      /* the child process that draws the line of progress, or 0 */
    int ticker_fd;     /* closing this pipe ends the ticker */
} Progress;

/* `progress` must not be moved afterwards, since its observer points to it. */
void progress_init(Progress *progress, bool quiet);

/* Returns the path of Postern's state directory, for the caller to free, after briefly
 * recovering any runs that were interrupted. On failure, prints the reason and returns NULL. */
char *progress_open_state(Progress *progress);
