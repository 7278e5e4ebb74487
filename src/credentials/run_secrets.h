/* The secret values that a run could read. The gate looks for them whenever it judges the run's
 * work, which may be long after the process that knew them has gone. So they are kept with the
 * run, sealed by postern-vault, and go when the run is removed. */
#pragma once

#include "model/record.h"
#include "policy/config/config.h"
#include "vault/client.h"

/* Seals `secrets`, a list of Secret, in the directory of the run `id`. */
bool run_secrets_keep(const Vault *vault, const char *id, const GPtrArray *secrets, GError **error);

/* *secrets is a list of Secret for the caller to free, or NULL if the run could read none. It is
 * an error if the run could read some and they cannot be had. */
bool run_secrets_load(const char *state, const Record *record, GPtrArray **secrets, GError **error);

/* For a thread that wakes, or a follow-up. The files of `earlier` may hold a value that its
 * variable no longer has, so this appends such values to `secrets`, where they can be had. */
bool run_secrets_add_earlier(const char *state, const Record *earlier, GPtrArray *secrets,
                             GError **error);
