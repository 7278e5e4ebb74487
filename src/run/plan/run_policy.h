/* Gathers flags and files into the policy of one run. `postern run`, `policy` and `trust` all get
 * theirs here. */
#pragma once

#include "run/launch.h"
#include "state/operator_config.h"
#include "workspace/workspace.h"

/* All that does not depend on the repository. */
Policy *run_policy_new(const char *state, const Launch *launch, GError **error);

/* Adds one repository's .postern.yaml and registries, as far as they are trusted. */
bool run_policy_add_repository(Policy *policy, const char *state, const Workspace *workspace,
                               bool from_work_tree, GError **error);

/* Its registries alone. */
bool run_policy_add_registries(Policy *policy, const char *state, const Workspace *workspace,
                               GError **error);

/* The config for `postern gate`: the operator's, and what `base` of the current repository adds to
 * it. *held_back says whether a request to the gate waits for trust. */
Config *run_policy_for_gate(const char *config_path, const char *base, bool *held_back,
                            GError **error);

Limits run_policy_limits(const Policy *policy);

/* Sets the fields of the record that say what the run is allowed: those of RECORD_POLICY. */
void run_policy_describe(const Policy *policy, Record *record);
