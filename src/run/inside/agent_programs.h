/* Some coding agents download a program, such as ripgrep, into their home if it is not on the PATH.
 * In a sandbox that home is empty and the download is refused, so this module shows the agent the
 * copy that it downloaded earlier on the host. A preset lists such programs under "programs". */
#pragma once

#include "model/observer.h"
#include "policy/agents/agent.h"
#include "sandbox/mounts/mount_plan.h"

/* For each of the agent's programs that is not on the user's PATH, adds the agent's own copy to
 * `plan`, read-only, and to the end of the PATH in *env. If there is no copy, tells `observer`. */
void agent_programs_expose(const AgentGrant *agent, const Observer *observer, MountPlan *plan,
                           char ***env);
