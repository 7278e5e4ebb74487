/* Reads the `projects` key of the user's config, which gives names to sets of repositories so that
 * one run can work on several. The supervisor calls it for --project, and config_keys.c calls it to
 * validate the key. This module does no I/O. */
#pragma once

#include "policy/config/config.h"
#include "policy/forge/remote.h"

enum {
    PROJECT_REPOSITORIES_MAX = 32
};

/* Returns the repositories of one project as an array of Remote, without those marked "active:
 * false". The array may be empty. `github_host` is as for remote_parse(). */
GPtrArray *project_read(const Setting *project, const char *github_host, GError **error);

/* Finds the project called `name` in `config`, in any letter case, and returns its repositories as
 * project_read() does. An unknown name is an error with the code ERROR_NOT_FOUND. */
GPtrArray *project_find(const Config *config, const char *name, const char *github_host,
                        GError **error);
