/* Measures what a run has written, since an ordinary user can set no disk quota. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* A run is ended before it takes the filesystem's free space below this. */
#define DISK_FLOOR_BYTES (256ULL << 20)

typedef struct DiskWatch DiskWatch;

typedef enum {
    DISK_OVER_LIMIT,
    DISK_UNDER_FLOOR,
    DISK_FINE,
} DiskState;

/* `dirs` ends with NULL, and they lie on one filesystem. Only files changed from now on count. */
DiskWatch *disk_watch_new(const char *const *dirs, uint64_t limit_bytes, GError **error);
void disk_watch_free(DiskWatch *watch);

DiskState disk_watch_check(DiskWatch *watch);

/* The bytes that a tree takes up. Files with several names have an equal share in each. */
uint64_t disk_watch_measure(const char *dir);
