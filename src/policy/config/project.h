/* The operator's `projects`: names for sets of repositories. Pure. */
#pragma once

#include "policy/config/config.h"
#include "policy/forge/remote.h"

enum {
    PROJECT_REPOSITORIES_MAX = 32
};

/* The active repositories of one setting, as a list of Remote. It may be empty. */
GPtrArray *project_read(const Setting *project, const char *github_host, GError **error);

/* The same by name. An unknown name is an error with the code ERROR_NOT_FOUND. */
GPtrArray *project_find(const Config *config, const char *name, const char *github_host,
                        GError **error);
