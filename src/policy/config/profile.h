/* Profiles, from data/profiles.json, and the tool policy that follows from one. Pure. */
#pragma once

#include "policy/config/config.h"

#define PROFILE_DEFAULT "coding"

/* Inside the sandbox. */
#define PROFILE_HOOK "/.postern/hook"
#define PROFILE_TOOLS "/.postern/tools.json"

/* The hook posts a command here, over plain HTTP, to have it approved. */
#define PROFILE_APPROVAL_HOST "approvals.postern.invalid"

/* {"repository": "write", "read" or "none", "forge", "push", "web", "any_mcp_scope"} */
json_t *profile_find(const char *name, GError **error);

const char *profile_name(const Config *config);

/* Of the profile in force. */
bool profile_has(const Config *config, const char *key);
bool profile_repository_is(const Config *config, const char *access);

/* Whether the run is of the public tier, or has the review profile. */
bool profile_is_public_or_review(const Config *config);
