/* An agent's own record of its conversation: the directories of its home that its preset names.
 * They are kept in runs/ID/history, which Postern moves and removes, and never reads. */
#pragma once

#include "policy/policy.h"
#include "sandbox/identity.h"

/* Makes what is missing in `dir`. Returns a map from each directory, as it is below the home, to
 * its place on the host. */
json_t *history_prepare(const char *dir, const Policy *policy, const Identity *identity,
                        GError **error);
