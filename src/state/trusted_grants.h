/* A repository's .postern.yaml can ask for grants, such as access to more hosts, which apply only
 * once the user has accepted them with `postern trust`. This module stores what the user accepted:
 * one file in trust/ for each repository, with {"format", "repository", "origin", "grants"}.
 *
 * A repository is identified by `git_dir`, its common git directory, so its linked worktrees share
 * one file. Another repository that is later cloned to the same path is told apart by `origin`, the
 * URL of its remote, which is NULL if it has none. `state` is the path of Postern's state
 * directory. */
#pragma once

#include "base/json.h"

/* Sets *grants to the repository's trusted grants, which the caller frees; or to NULL if it has
 * none, or they were given for another origin. */
bool trusted_grants_load(const char *state, const char *git_dir, const char *origin,
                         json_t **grants, GError **error);

/* Replaces the repository's trusted grants. Borrows `grants`. */
bool trusted_grants_save(const char *state, const char *git_dir, const char *origin, json_t *grants,
                         GError **error);

/* Removes the repository's trusted grants. The error has the code ENOENT if it had none. */
bool trusted_grants_revoke(const char *state, const char *git_dir, GError **error);

/* Returns an array with the content of each repository's file. */
json_t *trusted_grants_list(const char *state, GError **error);
