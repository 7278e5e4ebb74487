/* The HTTPS address of a git remote. Pure. */
#pragma once

/* From any network form in "GIT URLS" of git-fetch(1), to https://HOST[:PORT]/PATH, with no user or
 * password. NULL for a local path, an IP address, a remote helper, or a path that is not plain. */
char *origin_https_url(const char *remote);
