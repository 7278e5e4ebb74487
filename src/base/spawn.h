/* Starts child processes, without a shell. A child inherits nothing by accident: it gets only the
 * descriptors and variables that the caller lists. It is killed when the thread that started it
 * ends. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

enum {
    SPAWN_FDS_MAX = 16
};

typedef struct {
    const char *const *argv; /* argv[0] is a path, or a name to find on our own PATH */
    const char *const *env;  /* its whole environment; NULL for an empty one */
    const char *cwd;         /* NULL for ours */
    /* fds[i] becomes the child's descriptor i, and -1 means /dev/null. Any of 0, 1 and 2 that is
     * not listed is /dev/null too. */
    const int *fds;
    size_t fd_count;
    bool own_group; /* a new process group, so that the terminal's Ctrl-C misses it */
    /* If we die, the child gets SIGTERM and not SIGKILL, so that it can clean up. */
    bool cleans_up;
} Spawn;

/* Starts the child, and returns its process id, or -1 if the program could not be executed. */
pid_t spawn_start(const Spawn *spawn, GError **error);

/* Reaps the child: its exit status, or 128 + the signal that ended it. */
int spawn_wait(pid_t pid);

/* For use between fork and exec: moves fds[i] to descriptor i, marks all other descriptors
 * close-on-exec, and resets all signals. *keep is a descriptor that the caller needs until the
 * exec; it gets a new number that clashes with none of those. Returns false, with errno set, on
 * failure. */
bool spawn_arrange(const int *fds, size_t fd_count, int *keep);

/* The path of one of Postern's helper programs, such as "postern-edge". It is looked for beside
 * this program, as in the build tree, and then in ../libexec/postern. */
char *spawn_helper_path(const char *name, GError **error);
