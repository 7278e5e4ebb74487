/* A profile is a named set of defaults and limits for one kind of run, such as "coding" or
 * "review", chosen with --profile. The profiles are built in, from data/profiles.json. The
 * supervisor and the server look them up here. This module does no I/O. */
#pragma once

#include "policy/config/config.h"

#define PROFILE_DEFAULT "coding"

/* The paths, inside the sandbox, of postern-hook and of the rules that it applies to an agent's
 * tool calls (see hook/tools.h). */
#define PROFILE_HOOK "/.postern/hook"
#define PROFILE_TOOLS "/.postern/tools.json"

/* The made-up host to which postern-hook posts a command, over plain HTTP, to have a person approve
 * it. The edge answers for this host. */
#define PROFILE_APPROVAL_HOST "approvals.postern.invalid"

/* Returns a new reference to the profile called `name`, or NULL with an error. Its members are:
 * - "repository": "write", "read" or "none", what the run may do with the repository;
 * - "forge": the default of the `forge` setting;
 * - "push" and "web": whether the run may push, and whether the agent may use the web tools
 *   that its model's provider runs;
 * - "any_mcp_scope": whether the run gets MCP servers of scopes other than "org". */
json_t *profile_find(const char *name, GError **error);

/* Returns the name of the profile that `config` selects, or PROFILE_DEFAULT. */
const char *profile_name(const Config *config);

/* Whether the boolean member `key`, such as "web", is true in the profile that `config` selects. */
bool profile_has(const Config *config, const char *key);

/* Whether the "repository" member of the profile that `config` selects equals `access`. */
bool profile_repository_is(const Config *config, const char *access);

/* Whether the run has --tier public or the review profile, both of which are for untrusted
 * input. */
bool profile_is_public_or_review(const Config *config);
