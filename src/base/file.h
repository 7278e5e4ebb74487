/* Whole files, by trusted path. Errors name the path. */
#pragma once

#include "base/error.h"
#include "base/span.h"

#include <sys/file.h>
#include <time.h>

/* `dir_fd` may be AT_FDCWD. A missing file is an error with the code ENOENT. */
GString *file_read(int dir_fd, const char *path, size_t limit, GError **error);

/* A value that a person saved in a file, less a BOM and the white space around it. It is an error
 * if that leaves nothing, or holds a NUL. */
char *file_read_value(const char *path, size_t limit, GError **error);

/* One write to a file that exists, as the kernel's control files want it. */
bool file_poke(int dir_fd, const char *path, const char *text, GError **error);

/* Replaces the file in one step, with mode 0600. With `durable`, it is on disk on return. */
bool file_replace(const char *path, Span bytes, bool durable, GError **error);

/* Opens a new, empty file in the place of any that is there, which may have another name and so is
 * not written to; -1 on failure. */
int file_create_anew(const char *path, GError **error);

bool file_time_is_before(struct timespec a, struct timespec b);

/* Makes the directory and its missing parents, with mode 0700. */
bool file_make_dirs(const char *path, GError **error);

/* A file in `dir` that has no name, for what may be too large for memory; -1 on failure. */
int file_open_nameless(const char *dir, GError **error);

/* Opens a file or a directory and takes a lock as flock(2) does; -1 on failure. With LOCK_NB, the
 * code is ERROR_BUSY if another process has the lock. */
int file_lock(const char *path, int how, GError **error);
