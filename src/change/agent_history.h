/* A coding agent saves its conversations in some directories of its home, which its preset
 * (Postern's built-in description of that agent) lists. The supervisor mounts directories from
 * runs/ID/history there, so that a later run can continue the conversation. The run writes their
 * content, so it is untrusted; change/conversation.h works on it. */
#pragma once

#include "policy/policy.h"
#include "sandbox/identity.h"

/* Returns the names in runs/ID/history of the directories of `preset`, the `spec` of a Preset. */
char **history_dir_names(const json_t *preset);

/* Creates in `dir`, owned by `identity`, each of the agent's history directories that is missing.
 * Returns a JSON object that maps each one's path relative to the sandbox's home to its path on the
 * host. The object is empty if the policy has no agent. */
json_t *history_prepare(const char *dir, const Policy *policy, const Identity *identity,
                        GError **error);
