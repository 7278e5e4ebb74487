/* The command line's Observer: notices, and a line of progress for what takes over a second. */
#pragma once

#include "model/observer.h"

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    Observer observer;
    bool quiet;
    pid_t ticker; /* or 0 */
    int ticker_fd;
} Progress;

void progress_init(Progress *progress, bool quiet);

/* The state directory, after cleaning up after any run that was interrupted. Says why if NULL. */
char *progress_open_state(Progress *progress);
