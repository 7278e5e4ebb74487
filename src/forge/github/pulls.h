/* The operation of postern-forge that opens a GitHub pull request for a branch that a run has
 * pushed, or updates the one that is already open. forge/client.h lists the members of the
 * request. */
#pragma once

#include "net/settings.h"

/* Returns {"number", "url", "base", "action"}, where the action is "opened", "updated" or
 * "unchanged". It looks for the pull request before each write, so asking again after any failure
 * still gives only one. In an existing description it changes only the section that this run
 * wrote. */
json_t *pulls_ensure(const NetSettings *net, const json_t *request, GError **error);
