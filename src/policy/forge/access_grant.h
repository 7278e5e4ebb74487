/* Adds access to the forge to a run's policy. */
#pragma once

#include "policy/grants.h"

/* Sets policy->access, and adds the hosts and variables that git and gh need. `remotes` is
 * borrowed. `branch` grants the identity write. Call it after all other rules are in. */
bool access_grant(Policy *policy, const GPtrArray *remotes, const char *branch, GError **error);
