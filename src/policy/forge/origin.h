/* Converts the address of a git remote to an HTTPS URL, since a run can reach a remote only over
 * HTTPS. It is used for the user's "origin" remote and by remote.c. This module does no I/O. */
#pragma once

/* Converts any network form in "GIT URLS" of git-fetch(1) to https://HOST[:PORT]/PATH, with no user
 * or password. Returns NULL for a local path, an IP address, a remote helper, or a path with "." or
 * ".." segments or unusual characters. */
char *origin_https_url(const char *remote);
