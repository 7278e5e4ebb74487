/* The settings that a server's projects and members may give a run. Pure.
 *
 * They are a map from a key of the config, such as "limits.memory", to a value or a list of values.
 * Like a repository's, they may tighten freely, and open only hosts within the operator's ceiling.
 */
#pragma once

#include "policy/policy.h"

/* Adds to `in_force` and to `added`, which may be the same: the project's settings; the "settings"
 * of `request`, which may be NULL, within those; and its "agent", "profile", "channel", "tier" and
 * "connection" as flags. Only a project may let a protected path through after an approval. */
bool team_settings_apply(Config *in_force, Config *added, const json_t *project,
                         const json_t *request, GError **error);

/* Sets a key as a flag would, unless `text` is NULL. */
bool team_settings_fix(Config *config, ConfigKey key, const char *text, GError **error);

/* Once the policy is whole. A host's rules are where its credential goes, which is not a member's
 * to say. */
bool team_settings_check(const Policy *policy, GError **error);
