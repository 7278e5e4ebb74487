/* What the base commit asks for: its .postern.yaml, and the registries that its files name.
 *
 * Paths and blob ids are the base's, so none is a submodule's, and are remembered under its id.
 * What was made of the blobs is remembered under theirs. So a warm start runs no git, walks no list
 * of files and parses no lockfile. */
#pragma once

#include "policy/config/config.h"
#include "policy/packages/registries.h"
#include "workspace/workspace.h"

enum {
    BASE_REGISTRY_FILES_MAX = 10000
};

typedef struct BasePolicy BasePolicy;

BasePolicy *base_policy_open(const char *state, const Workspace *workspace, GError **error);
void base_policy_free(BasePolicy *base);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BasePolicy, base_policy_free)

/* The requests of .postern.yaml; empty if there is none. If the base was made
 * `from_work_tree`, a file there that it leaves out is an error. */
Config *base_policy_requests(const BasePolicy *base, bool from_work_tree, GError **error);

/* The same for a commit of the user's repository. */
Config *base_policy_requests_at(const Git *git, const char *commit, GError **error);

/* {"egress": the well-known registries, "others": [{"target", "routes", "origin"}], "warnings"} */
json_t *base_policy_registries(const BasePolicy *base, RegistriesMode mode, GError **error);

/* As layer_list_inputs(). */
GString *base_policy_setup_inputs(const BasePolicy *base, char **patterns, GError **error);
