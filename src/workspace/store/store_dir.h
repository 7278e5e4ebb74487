/* x */
#pragma once

#include "workspace/repository.h"

typedef struct {
    const Repository *repository;
    const char *dir;
    const char *scratch_dir;
} Store;

/* Where the view of this name is, or would be. */
char *store_path(const Store *store, const char *name);

/* Whether the view exists. If so, it is marked as used now, for the cache's clean-up. */
bool store_touch(const char *view);

/* SHA-256, in hexadecimal. */
char *store_hash(const char *text);

/* A short name for this boot of the machine. What was written without fsync is trusted only within
 * the boot that wrote it. */
char *store_boot_name(void);

/* The names in an object directory's pack/ that end in `suffix`. */
GPtrArray *store_list_packs(const char *view, const char *suffix);

/* Makes a git directory that reads the user's objects, and in which no setting of theirs applies.
 */
char *store_source_dir(const Store *store, GError **error);
