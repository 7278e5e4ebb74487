/* Reads the settings that a repository asks for in its base commit, the commit that a run starts
 * from: its .postern.yaml, and the package registries that its lockfiles and manifests name. All of
 * this is untrusted. The callers (run_policy.c, setup.c and reviews) decide how much of it to
 * grant. Files in submodules do not count.
 *
 * Results are cached on disk: the list of relevant files under the commit's id, and what was read
 * from them under their blob ids. So a second run on the same commit starts no git, walks no list
 * of files and parses no lockfile. */
#pragma once

#include "policy/config/config.h"
#include "policy/packages/registries.h"
#include "workspace/workspace.h"

enum {
    BASE_REGISTRY_FILES_MAX = 10000 /* lockfiles and manifests to read; the deepest are skipped */
};

typedef struct BasePolicy BasePolicy;

/* Lists the relevant files of the workspace's base commit. Borrows `workspace`. `state` is the path
 * of Postern's state directory, which holds the cache. */
BasePolicy *base_policy_open(const char *state, const Workspace *workspace, GError **error);
void base_policy_free(BasePolicy *base);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BasePolicy, base_policy_free)

/* Returns the settings in .postern.yaml, or an empty config if there is no such file. A misspelt
 * name such as .postern.yml is an error. `from_work_tree` says that the base was made from the
 * user's work tree; a .postern.yaml there that git ignores is then an error too. */
Config *base_policy_requests(const BasePolicy *base, bool from_work_tree, GError **error);

/* Returns the settings in the .postern.yaml of `commit`, in the repository `git`, or an empty
 * config if there is no such file. Needs no workspace, and caches nothing. */
Config *base_policy_requests_at(const Git *git, const char *commit, GError **error);

/* Returns the package registries that the base commit's files name, as a JSON object:
 *   egress     network rules for the well-known registries, as from egress_to_json()
 *   others     [{target, routes, origin}]: other hosts, which the user must trust first
 *   warnings   messages for the user */
json_t *base_policy_registries(const BasePolicy *base, RegistriesMode mode, GError **error);

/* Lists the files that match `patterns`, for a setup command. This is layer_list_inputs(),
 * cached. */
GString *base_policy_setup_inputs(const BasePolicy *base, char **patterns, GError **error);

/* Returns the name of the one tag that the setup's repository gets (workspace/layer_git.h), or "".
 * The result is cached. */
char *base_policy_setup_tag(const BasePolicy *base);
