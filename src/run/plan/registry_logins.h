/* Decides which private registries (policy/packages/private_registries.h) a run and its setup may
 * read. Both get those of the user's ~/.npmrc under --personal. Only the setup gets those of
 * `setup.credentials`. A public run, a review and a server's job get none, nor do their setups. */
#pragma once

#include "policy/packages/private_registries.h"
#include "run/launch.h"

/* Adds the run's private registries to `policy`, and names them in policy->brought. Call it once
 * the repositories' settings are in the policy, since they may close the registries. */
bool registry_logins_grant(Policy *policy, const Launch *launch, GError **error);

/* Returns the private registries for the setup of the run that has `policy` and `credentials`. */
PrivateRegistries *registry_logins_for_setup(Policy *policy, const CredentialSource *credentials,
                                             GError **error);

/* Returns a text for a layer's key that differs whenever `registries` or their logins do, and is ""
 * if there are none. `state` is the path of Postern's state directory. */
char *registry_logins_key(const char *state, const PrivateRegistries *registries, GError **error);
