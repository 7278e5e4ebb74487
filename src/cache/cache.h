/* What is kept to make runs start fast, and its bound. Nothing is removed that a live run, a
 * thread, a stored change set or a repository of `postern repo` needs. */
#pragma once

#include "base/json.h"
#include "model/observer.h"
#include "policy/config/config.h"

#define CACHE_LAYERS "layers"
#define CACHE_MIRRORS "mirrors"
#define CACHE_ROOTS "roots"
#define CACHE_DEFAULT_BYTES (UINT64_C(20) << 30)

enum {
    CACHE_UNUSED_DAYS = 30
};

char *cache_path(const char *state, const char *kind, const char *name);

/* Nothing is removed while this is open. It is for as long as no record names what is used. */
int cache_hold(const char *state, GError **error);

/* Removes what was used longest ago, until the rest is within `bytes_max`; and whatever has not
 * been used for CACHE_UNUSED_DAYS. Returns {"before", "after", "removed": [{"kind", "path",
 * "bytes"}]}. Unless it `waits`, a cache that is held is an error. */
json_t *cache_trim(const char *state, uint64_t bytes_max, bool waits, GError **error);

/* After a run: trims it if that was last done over an hour ago, or before cache_note_growth(). */
void cache_trim_if_due(const char *state, const Config *config, const Observer *observer);
void cache_note_growth(const char *state);
