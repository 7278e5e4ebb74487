/* A run that may write acme/app on github.com, and has a second repository on another kind of host.
 */
#pragma once

#include "policy/forge/access.h"

static inline Access *sample_access(void)
{
    g_autoptr(json_t) json =
        json_pack("{s:s, s:b, s:s, s:[s, s], s:s, s:[s, s, s]}", "identity", "write", "api", true,
                  "github_host", "github.com", "repositories", "https://github.com/acme/app.git",
                  "https://forge.test/a/b.git", "branch", "work", "writes", "comment",
                  "issue.create", "pr.create");
    return access_from_json(json, NULL);
}
