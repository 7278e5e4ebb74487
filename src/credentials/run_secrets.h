/* Stores the secret values that a run could read. The gate looks for them whenever it judges the
 * run's work, which may be long after the supervisor has gone. So they are kept in the run's
 * directory, encrypted by postern-vault, and are deleted with the run.
 *
 * The token of a Claude subscription is the exception. Only its hash is kept, and the token itself
 * must be in the environment again when the values are loaded. */
#pragma once

#include "model/record.h"
#include "policy/config/config.h"
#include "vault/client.h"

/* A Secret whose name begins so is the value of an option (run/plan/saved_options.h). It is stored
 * with the others, but is not loaded with them, and the gate does not look for it. */
#define RUN_SECRETS_OPTION "--"

/* Encrypts and stores `secrets`, a list of Secret, for the run `id`. */
bool run_secrets_keep(const Vault *vault, const char *id, const GPtrArray *secrets, GError **error);

/* Sets *secrets to a list of Secret for the caller to free, or to NULL if the run could read none.
 * Fails if the run could read some and they cannot be decrypted or are missing. */
bool run_secrets_load(const char *state, const Record *record, GPtrArray **secrets, GError **error);

/* For a thread that resumes, or a run that continues another: appends to `secrets` the values that
 * the run `earlier` had in its variables. Its files may still hold such a value, although the
 * variable has changed since. Adds nothing if `earlier` is NULL or its values cannot be loaded.
 * Fails only if the list grows too long. */
bool run_secrets_add_earlier(const char *state, const Record *earlier, GPtrArray *secrets,
                             GError **error);
