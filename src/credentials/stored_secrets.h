/* What a run gets from the secret store. Only the entries that apply to it are opened.
 *
 * A scope is "org", "channel:NAME", "user", "project:NAME" or "repo:" and an origin or a path. */
#pragma once

#include "credentials/source.h"
#include "policy/policy.h"
#include "vault/client.h"

/* The scope of a repository. `origin` may be NULL. */
char *stored_repo_scope(const char *origin, const char *git_dir);

/* Adds the stored keys that the agent lacks. */
bool stored_add_model_keys(const CredentialSource *source, const Vault *vault, AgentSettings *agent,
                           GError **error);

/* Project variables. `project` and `repo_scope`
 * may be NULL. The narrowest scope wins, and a flag or the config wins over all. */
bool stored_grant_variables(const CredentialSource *source, const char *state, Policy *policy,
                            const char *project, const char *repo_scope, GError **error);

/* MCP servers. The widest scope wins, so nobody can put their own in place of the org's. */
bool stored_grant_servers(const CredentialSource *source, const char *state, Policy *policy,
                          GError **error);

/* The same three choices among `all` entries, with nothing opened: for a server's store. */
json_t *stored_choose_keys(const json_t *all, const Config *config, char **command, char **env);
json_t *stored_choose_variables(const json_t *all, const Config *config, const char *project,
                                const char *repo_scope, char **env);
json_t *stored_choose_servers(const json_t *all, const Config *config);
