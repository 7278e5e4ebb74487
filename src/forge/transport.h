/* Git's talk with a remote, from a git directory of Postern's own.
 *
 * With a token, git has no config but ours, and gets the token in its environment. Without one, as
 * over SSH, git has the user's config and agent, but none of their hooks. client.h has the
 * requests. */
#pragma once

#include "net/settings.h"

/* Fetches the default branch and "branches", if it lacks them. With "mirror", it fetches
 * all branches and tags under their own names instead. */
json_t *transport_survey(const NetSettings *net, const json_t *request, GError **error);

/* Sets the branch to "new" if it is at "old", or is absent when there is no "old". The "outcome" is
 * accepted, rejected, stale or unknown. An error means that nothing was sent. */
json_t *transport_push(const NetSettings *net, const json_t *request, GError **error);
