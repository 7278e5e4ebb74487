/* Descriptors: ownership, and whole reads and writes with a limit. */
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

#define AUTO_CLOSE __attribute__((cleanup(close_fd)))

static inline int take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

/* Lets this process open as many as its hard limit allows. */
void fd_raise_limit(void);

bool fd_is_same_file(int a, int b);

/* Waits for room if the descriptor is non-blocking. */
bool fd_write_all(int fd, Span bytes, GError **error);

/* Reads to the end. More than `limit` bytes is an error with the code ERROR_TOO_LARGE. */
GString *fd_read_all(int fd, size_t limit, GError **error);

/* An anonymous file that holds `bytes`, positioned at its start; -1 on failure. */
int fd_from_bytes(Span bytes, GError **error);

/* Opens `path` under `dir_fd`, following no symlink and never leaving it; -1 on failure.
 * A file that it creates has mode 0600. */
int open_beneath(int dir_fd, const char *path, int flags, GError **error);

/* As open_beneath(), and a path that enters another mount is an error with the code EXDEV. */
int open_in_mount(int dir_fd, const char *path, int flags, GError **error);

/* Whether a write to a socket that failed with `cause` has taken the connection's reset. The kernel
 * reports one only once, so a read will then get a plain end. EPIPE follows a real end. */
static inline bool fd_write_took_reset(int cause)
{
    return cause != EAGAIN && cause != EPIPE;
}
