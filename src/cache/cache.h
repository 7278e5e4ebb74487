/* The cache, in the state directory, holds what makes later runs start fast: mirrors of remote
 * repositories, git objects, checkouts, unpacked images, and layers (the files that a setup command
 * built). Other modules fill it. This one keeps it within its size limit, and never removes
 * anything that a live run, a thread, a stored change set or a repository added with `postern repo`
 * needs. */
#pragma once

#include "base/json.h"
#include "model/observer.h"
#include "policy/config/config.h"

/* Subdirectories of the cache. A root is an unpacked image; see root_store.h. */
#define CACHE_LAYERS "layers"
#define CACHE_MIRRORS "mirrors"
#define CACHE_ROOTS "roots"
#define CACHE_DEFAULT_BYTES (UINT64_C(20) << 30)

enum {
    CACHE_UNUSED_DAYS = 30
};

/* Returns the path of cache/KIND/NAME. `name`, or both, may be NULL. */
char *cache_path(const char *state, const char *kind, const char *name);

/* Keeps everything in the cache from being removed until the returned descriptor is closed; -1 on
 * failure. A run needs this from its first use of the cache until its saved record names what it
 * uses. */
int cache_hold(const char *state, GError **error);

/* Removes the least recently used items until the rest is within `bytes_max`, and any item that has
 * not been used for CACHE_UNUSED_DAYS. Returns {"before", "after", "removed": [{"kind", "path",
 * "bytes"}]}, where the first two are the cache's size in bytes. If some process has a
 * cache_hold(), this waits for it if `waits` is set, and otherwise fails with ERROR_BUSY. */
json_t *cache_trim(const char *state, uint64_t bytes_max, bool waits, GError **error);

/* Called after a run. Trims the cache to the configured size, if the last trim was over an hour ago
 * or cache_note_growth() has been called since. A failure is only reported to `observer`. */
void cache_trim_if_due(const char *state, const Config *config, const Observer *observer);

/* Makes the next cache_trim_if_due() trim. Call this after adding something large. */
void cache_note_growth(const char *state);
