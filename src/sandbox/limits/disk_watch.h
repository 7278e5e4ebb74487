/* Keeps a run to its disk limit by measuring the directories that it can write, since an ordinary
 * user cannot set a disk quota. sandbox.c checks a few times a second, so a run can briefly go
 * over. The directories' contents are untrusted. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* A run is ended before it takes the filesystem's free space below this. */
#define DISK_FLOOR_BYTES (256ULL << 20)

typedef struct DiskWatch DiskWatch;

typedef enum {
    DISK_OVER_LIMIT,  /* the run has written more than its limit */
    DISK_UNDER_FLOOR, /* the file system is nearly full; see DISK_FLOOR_BYTES */
    DISK_FINE,
} DiskState;

/* Starts to watch `dirs`, a list that ends with NULL. They must all be on one file system. Only
 * files that change from now on count towards `limit_bytes`. */
DiskWatch *disk_watch_new(const char *const *dirs, uint64_t limit_bytes, GError **error);
void disk_watch_free(DiskWatch *watch);

/* The time from which files count, in nanoseconds since 1970. disk_watch_backdate() sets it to that
 * of an earlier watch of the same directories, and makes the next check measure them. */
int64_t disk_watch_since_ns(const DiskWatch *watch);
void disk_watch_backdate(DiskWatch *watch, int64_t since_ns);

DiskState disk_watch_check(DiskWatch *watch);

/* The bytes of disk that the tree at `dir` uses. A file with N hard links counts 1/N for each. */
uint64_t disk_watch_measure(const char *dir);
