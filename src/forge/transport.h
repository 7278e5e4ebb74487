/* The operations of postern-forge that run git against a remote: fetching and pushing. They work in
 * a git directory of Postern's own, and never in one that a run could write. client.h lists the
 * members of each `request`.
 *
 * If there is a token for the remote, git gets it in its environment, and reads no config but
 * Postern's. If there is none, as over SSH, git has the user's config and SSH agent, but none of
 * their hooks. */
#pragma once

#include "net/settings.h"

/* Lists the remote's branches, and fetches its default branch and those in "branches" unless their
 * commits are here already. Returns {"default": NAME, "heads": {NAME: ID}}. If "mirror" is true, it
 * fetches all branches and tags under their own names instead, and the head of the pull request
 * "pull" if one is given; "heads" is then empty. */
json_t *transport_survey(const NetSettings *net, const json_t *request, GError **error);

/* Sets "branch" on the remote to the commit "new", but only if it is at "old", or is absent when
 * there is no "old". Returns {"outcome", "reason"}. The outcome is "accepted", "rejected" by the
 * remote, "stale" if the branch was not at "old", or "unknown" if git gave no report. An error
 * means that nothing was sent. */
json_t *transport_push(const NetSettings *net, const json_t *request, GError **error);
