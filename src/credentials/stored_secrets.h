/* Chooses which entries of the secret store a run gets: model API keys, variables and MCP servers.
 * Only the chosen entries are decrypted. A public run gets no variables and no servers.
 *
 * Each entry has a scope, which says what runs it is for. From the widest to the narrowest, the
 * scopes are "org", "channel:NAME", "user", "project:NAME", and "repo:" followed by a repository's
 * origin or path. */
#pragma once

#include "credentials/source.h"
#include "policy/policy.h"
#include "vault/client.h"

/* Returns the "repo:" scope of a repository, from the URL `origin`, or from the path `git_dir` if
 * `origin` is NULL or cannot be parsed. */
char *stored_repo_scope(const char *origin, const char *git_dir);

/* Adds to `agent->keys` each stored API key that the agent reads and does not have yet. The
 * narrowest scope wins. */
bool stored_add_model_keys(const CredentialSource *source, const Vault *vault, AgentSettings *agent,
                           GError **error);

/* Adds the stored variables to `policy` as secrets. The narrowest scope wins, and a variable from a
 * flag or the config wins over all. `project` and `repo_scope` may be NULL. */
bool stored_grant_variables(const CredentialSource *source, const char *state, Policy *policy,
                            const char *project, const char *repo_scope, GError **error);

/* Adds the stored MCP servers to `policy`. The widest scope wins, so that nobody can put a server
 * of their own in place of the organisation's. */
bool stored_grant_servers(const CredentialSource *source, const char *state, Policy *policy,
                          GError **error);

/* For the server, which prepares a run for a worker. Each of these three returns the entries of
 * `all` that the matching function above would choose, and decrypts nothing. `command` is the run's
 * command line, and `env` has the variables that are set already. */
json_t *stored_choose_keys(const json_t *all, const Config *config, char **command, char **env);
json_t *stored_choose_variables(const json_t *all, const Config *config, const char *project,
                                const char *repo_scope, char **env);
json_t *stored_choose_servers(const json_t *all, const Config *config);
