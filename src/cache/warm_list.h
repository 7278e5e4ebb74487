/* The list of repositories that the user has added with `postern repo`, so that their mirrors and
 * setup layers are kept ready in the cache. It is repositories.json in the state directory: an
 * array of objects with these members.
 *
 *     "repository"   the name or URL that the user gave
 *     "path"         the repository on this machine: a work tree or a mirror
 *     "head"         the commit that was prepared
 *     "layer"        the name in cache/layers of what its setup command built
 *     "updated"      when it was prepared */
#pragma once

#include "base/json.h"

/* Returns the list, which is empty if there is no file. */
json_t *warm_list_load(const char *state, GError **error);

/* Replaces the entry whose "path" is `path` with `entry`, which is borrowed, or adds `entry` if
 * there is none. If `entry` is NULL, removes that entry, and fails if there is none. */
bool warm_list_change(const char *state, const char *path, json_t *entry, GError **error);
