/* Restricts the files that one of Postern's helper programs can open, with the kernel's Landlock.
 * After landlock_confine(), the process and its children can use only the listed paths. Descriptors
 * that are already open keep working. */
#pragma once

#include "base/error.h"

typedef enum {
    LANDLOCK_READ = 1,
    LANDLOCK_RUN,   /* read and execute */
    LANDLOCK_WRITE, /* read, write, create, remove and rename */
} LandlockAccess;

typedef struct {
    const char *path; /* a file or a tree; one that does not exist is left out */
    LandlockAccess access;
} LandlockRule;

/* The kernel's Landlock version, or 0 if it has none. */
int landlock_version(void);

/* Applies the rules for good, and sets no_new_privs. A kernel without Landlock is an error. Under
 * Landlock version 1 (before Linux 5.19), no file can then be renamed or linked into another
 * directory. */
bool landlock_confine(const LandlockRule *rules, size_t count, GError **error);
