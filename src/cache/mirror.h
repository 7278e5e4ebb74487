/* Postern's own clones of remote repositories, in cache/mirrors. A mirror has every branch and tag,
 * no submodule and no files checked out. No run can see one. */
#pragma once

#include "forge/client.h"

/* Reads what a person typed for --repo, and sets *dir or *url. A path that exists wins over
 * OWNER/NAME. */
bool mirror_locate(const char *word, const char *github_host, char **dir, char **url,
                   GError **error);

/* However its URL is spelled, a repository has one mirror. */
char *mirror_path(const char *state, const char *github_host, const char *url);

/* Makes the mirror or fetches what is new, and returns its path. Its HEAD is the default branch.
 * `pull` is a pull request whose head is fetched too, as refs/pull/N/head; or 0. */
char *mirror_update(const char *state, const Forge *forge, const char *url, unsigned pull,
                    GError **error);
