/* Gives a run access, through the door, to its repositories on their forge (the git host, such as
 * GitHub). The supervisor calls it while it builds the run's policy. access.h describes the result.
 * This module does no I/O. */
#pragma once

#include "policy/grants.h"

/* Sets policy->access, and adds the hosts and variables that git and gh need. `remotes` is an array
 * of Remote, which is copied. It must come from the user's flags or git config, which no commit can
 * change, because it is not checked against `postern trust`. If `branch` is not NULL, the run may
 * push that branch. Call this after all other network rules have been added, since it refuses
 * tunnels to the forge. */
bool access_grant(Policy *policy, const GPtrArray *remotes, const char *branch, GError **error);

/* Refuses a tunnel to the forge, since the door cannot check requests that the edge does not
 * read. */
bool access_check_tunnels(const Egress *egress, const char *github_host, GError **error);
