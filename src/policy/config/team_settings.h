/* Applies the settings that a project on a server, or the member who requests a run, gives that
 * run. The server calls this module to validate a request, and a worker calls it to configure the
 * run. It does no I/O.
 *
 * The settings are a JSON object that maps a config key, such as "limits.memory", to a value or a
 * list of values. Like a repository's settings, they are not trusted: they may tighten any limit,
 * but may open only hosts that the operator has listed under `ceiling`. */
#pragma once

#include "policy/policy.h"

/* Applies the settings in `project`, and then the "settings" of `request`, the API's request for a
 * run, which may be NULL. Each setting is checked against `in_force`, and is then added both to
 * `in_force` and to `added`, which may be the same Config. So a request cannot loosen its project's
 * settings. Only a project may set `ask.paths`, which lets a change to a protected path through
 * after an approval.
 *
 * The request's "agent", "profile", "channel", "connection" and public "tier" go into `added` with
 * the precedence of flags. */
bool team_settings_apply(Config *in_force, Config *added, const json_t *project,
                         const json_t *request, GError **error);

/* Sets `key` with the precedence of a flag, so that it overrides every file. Does nothing if `text`
 * is NULL. */
bool team_settings_force(Config *config, ConfigKey key, const char *text, GError **error);

/* Fails if the request added a rule for a host that receives a credential. A host's rules decide
 * which routes the credential is sent to, and a member may not change that. Call it once the policy
 * is complete. */
bool team_settings_check(const Policy *policy, GError **error);
