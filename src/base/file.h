/* Reads, writes and locks whole files. These functions follow symlinks, so the paths must be
 * trusted; for a path that a run could influence, use open_beneath() in fd.h. Error messages name
 * the path. */
#pragma once

#include "base/error.h"
#include "base/span.h"

#include <sys/file.h>
#include <time.h>

/* Reads a file of at most `limit` bytes. `dir_fd` may be AT_FDCWD. The error's code is ENOENT for a
 * missing file, and ERROR_TOO_LARGE for one over the limit. */
GString *file_read(int dir_fd, const char *path, size_t limit, GError **error);

/* Reads a value, such as a token, that a person saved in a file. Strips a byte order mark and the
 * white space around it. It is an error if nothing is left, or if the file has a NUL. */
char *file_read_value(const char *path, size_t limit, GError **error);

/* Writes `text` to an existing file in a single write(2), as files in /proc and /sys require. */
bool file_write_control(int dir_fd, const char *path, const char *text, GError **error);

/* Creates or replaces the file atomically, with mode 0600. With `durable`, it is on disk on
 * return. */
bool file_replace(const char *path, Span bytes, bool durable, GError **error);

/* Removes any file at `path`, and opens a new, empty one; -1 on failure. The old file is not
 * truncated, because it may have another hard link. */
int file_create_anew(const char *path, GError **error);

bool file_time_is_before(struct timespec a, struct timespec b);

/* How long ago `time`, one of a file's times, was. Negative if it lies in the future. */
gint64 file_time_age_us(struct timespec time);

/* Makes the directory and its missing parents, with mode 0700. */
bool file_make_dirs(const char *path, GError **error);

/* Opens an unlinked temporary file in `dir`, for data that may not fit in memory; -1 on failure. */
int file_open_nameless(const char *dir, GError **error);

/* Opens a file or a directory, and locks it with flock(2), to which `how` is passed. Returns the
 * descriptor that holds the lock, or -1. With LOCK_NB, the error's code is ERROR_BUSY if another
 * process has the lock. */
int file_lock(const char *path, int how, GError **error);
