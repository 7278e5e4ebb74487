/* What the operator has trusted: a file in trust/ for each repository, which holds
 * {"format", "repository", "origin", "grants"}.
 *
 * A repository is its common git directory, so linked work trees are one. Another repository that
 * is later cloned to the same place is told apart by its origin. */
#pragma once

#include "base/json.h"

/* *grants is NULL if there are none. `origin` may be NULL. */
bool trusted_grants_load(const char *state, const char *git_dir, const char *origin,
                         json_t **grants, GError **error);

/* Replaces what was there. */
bool trusted_grants_save(const char *state, const char *git_dir, const char *origin, json_t *grants,
                         GError **error);

/* The error has the code ENOENT if it was not trusted. */
bool trusted_grants_revoke(const char *state, const char *git_dir, GError **error);

/* An array of the files' objects. */
json_t *trusted_grants_list(const char *state, GError **error);
