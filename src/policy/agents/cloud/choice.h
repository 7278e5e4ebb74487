/* Sends an agent to a cloud's model service, such as Amazon Bedrock, when the user's own settings
 * do. agents/settings.c and the readers in settings/ call it. The cloud's providers take the place
 * of the preset's, and are then granted like any others. All I/O goes through SettingsSources.
 *
 * data/clouds.json is parsed only once a cloud is chosen. A cloud there is a list of parts, which
 * are merged in order into one description with these members:
 *
 *   title         what the user is told, as the run starts
 *   values        for each {{name}} in the description: the variables to take it `from`, a
 *                 `default`, and a `pattern` if it need not be one label of a host name
 *   keys          the variables in which the agent takes a key
 *   identity      "aws" or "google": the kind of credential that can stand in for a key. The first
 *                 of `keys` then gets a placeholder; see identity.h
 *   env, files    for the agent, as in a preset
 *   pass          the user's variables to pass in; a final * stands for any ending
 *   unsupported   as in a preset
 *   more_regions  a prefix of variables that each name a further region to open
 *   providers     as in a preset, less `credentials`. `host_by_region` has exceptions to `host`,
 *                 and `service` is the name in an AWS signature. A gateway's variable is set inside
 *                 only if the user has set it, unless the gateway has `always_set` */
#pragma once

#include "policy/agents/settings/types.h"

/* Returns the variables that send the agent to some other service than its usual provider: those
 * that choose a cloud, and those that the preset lists as unsupported. It leaves out the variables
 * of a cloud that has been chosen. */
char **cloud_other_switches(const AgentSettings *settings);

/* Chooses the cloud whose variable is on, if there is one. `by_hand` says whether the user passes a
 * variable in with `env`, and so sets that cloud up without Postern. */
bool cloud_follow_switches(AgentSettings *settings,
                           bool (*by_hand)(const AgentSettings *settings, const char *variable),
                           GError **error);

/* Sets settings->cloud to the cloud `name` of data/clouds.json. `origin` names the setting that
 * chose it, for messages. Fails if a value or a credential is missing, or on a worker. */
bool cloud_choose(AgentSettings *settings, const char *name, const char *origin, GError **error);

/* Call this once the user's base URLs are known. Makes each remaining host of the cloud a gateway,
 * so that it gets the user's headers and may be a private endpoint. */
bool cloud_add_gateways(AgentSettings *settings, GError **error);
