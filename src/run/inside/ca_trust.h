/* Makes the programs inside trust the sandbox's CA, each in the way that it looks for roots. */
#pragma once

#include "policy/policy.h"
#include "sandbox/mounts/mount_plan.h"

/* `authority` is PEM. Call it once the plan shows the toolchains, since a JDK has its own store. */
bool ca_trust_plan(const Policy *policy, const char *ca_pem, MountPlan *plan, char ***env,
                   GError **error);
