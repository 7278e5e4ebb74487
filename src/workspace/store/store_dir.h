/* The paths and names in the store, which is the cache directory with Postern's copy of one
 * repository's git objects. Each object directory in it is called a view (store.h). The other files
 * in this folder share these helpers. */
#pragma once

#include "workspace/repository.h"

typedef struct {
    const Repository *repository; /* the user's repository, from which objects are copied */
    const char *dir;              /* the repository's directory in the cache */
    const char *scratch_dir;      /* for the temporary files of the run that is starting */
} Store;

/* The path of the view `name`, whether or not it exists. NULL gives the directory of the views. */
char *store_path(const Store *store, const char *name);

/* Whether the view exists. If so, it is marked as used now, for the cache's clean-up. */
bool store_touch(const char *view);

/* The SHA-256 of `text`, in hexadecimal. */
char *store_hash(const char *text);

/* A short name for this boot of the machine. What was written without fsync is trusted only within
 * the boot that wrote it. */
char *store_boot_name(void);

/* The names of the files in pack/ of the object directory `view` that end in `suffix`. */
GPtrArray *store_list_packs(const char *view, const char *suffix);

/* Makes a temporary git directory that reads the user's objects without any of their settings, and
 * returns its path. */
char *store_source_dir(const Store *store, GError **error);
