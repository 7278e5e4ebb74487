/* Helpers for file descriptors: closing them automatically, reading and writing whole contents, and
 * opening a path in an untrusted directory without leaving it. */
#pragma once

#include "base/error.h"
#include "base/span.h"

#include <errno.h>
#include <unistd.h>

/* Closes *fd if it is open and sets it to -1. Keeps errno. */
static inline void close_fd(int *fd)
{
    if (*fd >= 0) {
        int saved = errno;
        close(*fd);
        errno = saved;
    }
    *fd = -1;
}

/* Put this before the declaration of an int to have the descriptor closed when it leaves scope. */
#define AUTO_CLOSE __attribute__((cleanup(close_fd)))

/* Returns *fd and sets it to -1, to move a descriptor out of an AUTO_CLOSE variable. */
static inline int take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

/* Raises this process's soft limit on open descriptors to its hard limit. */
void fd_raise_limit(void);

bool fd_is_same_file(int a, int b);

/* Waits for room if the descriptor is non-blocking. */
bool fd_write_all(int fd, Span bytes, GError **error);

/* Reads to the end. More than `limit` bytes is an error with the code ERROR_TOO_LARGE. */
GString *fd_read_all(int fd, size_t limit, GError **error);

/* An anonymous file that holds `bytes`, positioned at its start; -1 on failure. */
int fd_from_bytes(Span bytes, GError **error);

/* Opens `path` relative to `dir_fd`. Fails, with -1, if the path has a symlink in it or leads out
 * of that directory. A file that it creates has mode 0600. */
int open_beneath(int dir_fd, const char *path, int flags, GError **error);

/* Opens `path` as open_beneath() does, and also fails, with the code EXDEV, if it enters another
 * mount. */
int open_in_mount(int dir_fd, const char *path, int flags, GError **error);

/* Whether a write to a socket that failed with the errno `cause` has consumed the report of a
 * connection reset. The kernel reports a reset only once, so a later read will see a normal end of
 * file. EPIPE is no such case: it follows a real end. */
static inline bool fd_write_took_reset(int cause)
{
    return cause != EAGAIN && cause != EPIPE;
}
