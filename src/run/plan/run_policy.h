/* Builds the policy of one run: what it may reach, read and use. The user's flags and config file
 * are trusted. A repository's settings are not: one that would allow more counts only after the
 * user has granted it with `postern trust`. `postern run`, `policy` and `trust` all get their
 * policy here. `state` is always the path of Postern's state directory. */
#pragma once

#include "run/launch.h"
#include "state/operator_config.h"
#include "workspace/workspace.h"

/* Returns the part of the policy that does not depend on a repository: that of the flags, the
 * user's config, and the agent's own settings and login. */
Policy *run_policy_new(const char *state, const Launch *launch, GError **error);

/* Adds the .postern.yaml and the package registries of the workspace's base commit, as far as they
 * are trusted. `from_work_tree` says that the base was made from the user's work tree, and not from
 * a given commit. */
bool run_policy_add_repository(Policy *policy, const char *state, const Workspace *workspace,
                               bool from_work_tree, GError **error);

/* Adds only the package registries of the workspace's base commit. This is for a setup command. */
bool run_policy_add_registries(Policy *policy, const char *state, const Workspace *workspace,
                               GError **error);

/* Returns the config for `postern gate`: the user's config file, plus the `gate.*` settings in the
 * commit `base` of the current repository. `config_path` is NULL for the usual file. Sets
 * *held_back to true if a setting was left out because the user has not trusted it yet. */
Config *run_policy_for_gate(const char *config_path, const char *base, bool *held_back,
                            GError **error);

/* Returns the policy's limits on processes, memory, CPU, disk and time. */
Limits run_policy_limits(const Policy *policy);

/* Sets the fields of the record that say what the run is allowed: those of RECORD_POLICY. */
void run_policy_describe(const Policy *policy, Record *record);
