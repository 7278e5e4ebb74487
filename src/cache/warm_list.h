/* The repositories of `postern repo`, in repositories.json: an array of {"repository", "path",
 * "head", "layer", "updated"}. The first is what was named, and the second where it is. */
#pragma once

#include "base/json.h"

json_t *warm_list_load(const char *state, GError **error);

/* Replaces the one at `path` with `entry`, or adds that. With no entry it removes it, and one that
 * is not there is an error. */
bool warm_list_change(const char *state, const char *path, json_t *entry, GError **error);
