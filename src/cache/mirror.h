/* A mirror is Postern's own clone of a remote repository, in cache/mirrors. A run whose --repo is a
 * URL gets its workspace from a mirror, as other runs do from the user's clone. A mirror has every
 * branch and tag, no submodules, and no files checked out. No sandbox can see one. */
#pragma once

#include "forge/client.h"

/* Interprets `word`, the value of --repo. Sets *dir if it is a path that exists. Otherwise sets
 * *url, if it is a URL, or OWNER/NAME on `github_host`. */
bool mirror_locate(const char *word, const char *github_host, char **dir, char **url,
                   GError **error);

/* Returns the path of the mirror of `url`, which need not exist yet. Different spellings of one
 * repository's URL give the same path. */
char *mirror_path(const char *state, const char *github_host, const char *url);

/* Creates the mirror of `url`, or fetches what is new, and returns its path. Its HEAD is the
 * remote's default branch. If `pull` is not 0, the head of that pull request is fetched too, as
 * refs/pull/N/head. */
char *mirror_update(const char *state, const Forge *forge, const char *url, unsigned pull,
                    GError **error);
