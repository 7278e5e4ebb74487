/* The Policy struct, which holds everything that one run is granted: the hosts it may reach, its
 * credentials, its environment variables, and its access to the repository's forge (such as
 * GitHub). The supervisor builds a policy before the run starts (see policy.h), and then configures
 * the sandbox and the edge from it. This module does no I/O.
 *
 * A credential is "brokered" when the sandbox gets only a placeholder, and the edge replaces the
 * placeholder with the real value in requests to the hosts that the credential is bound to. A
 * policy holds real values, so it must never be passed into the sandbox as a whole. */
#pragma once

#include "base/secret.h"
#include "policy/agents/agent.h"
#include "policy/config/config.h"
#include "policy/config/isolation.h"
#include "policy/config/rootfs.h"
#include "policy/egress/egress.h"
#include "policy/forge/access.h"

typedef struct {
    Config *config; /* the settings in force */
    Egress *egress; /* where the run may connect */
    /* Matches the requests that must wait for a person's approval. It is used only for matching,
     * and allows nothing. */
    Egress *asks;
    /* An array with an object for each MCP server: its "name", its "scope", and the members of its
     * "meta" (see mcp.h). */
    json_t *mcp;
    /* NULL if the run has no known coding agent */
    AgentGrant *agent;
    /* NAME=VALUE for the sandbox: placeholders, and variables passed in */
    char **env;
    char *npmrc;         /* the text of the sandbox's ~/.npmrc, with placeholders; or NULL */
    GPtrArray *brokered; /* of Secret: the real values that the edge is given */
    /* A list of Secret: the values to keep out of the run's output and change set. It has the
     * brokered variables, and each variable passed in that looks like a secret. */
    GPtrArray *secrets;
    GPtrArray *warnings; /* of char *: messages to show to the user */
    /* Of char *: what --personal has brought into the run, and what it has left out. Each is a
     * short phrase, such as "skills" or "node_modules"; add one with policy_note(). */
    GPtrArray *brought;
    GPtrArray *left;

    /* The remaining members are empty until the repository has been read. `postern trust`
     * identifies a repository by `git_dir` and `origin` together. */
    char *git_dir;
    char *origin;   /* the HTTPS URL of the remote "origin", or NULL */
    Access *access; /* what the run may do at the door */
    Isolation isolation;
    Rootfs root;        /* the sandbox's root file system */
    GPtrArray *trusted; /* of Setting: the repository's requests that `postern trust` granted */
    GPtrArray *waiting; /* of Setting: the repository's requests that still need that trust */
} Policy;

enum {
    /* A shorter value is not treated as a secret, since ordinary text would match it. */
    POLICY_SECRET_BYTES_MIN = 8
};

/* Returns a policy that grants nothing. It takes ownership of `config`. */
Policy *policy_new_empty(Config *config);

/* Adds `value` to policy->secrets under `name`. Fails if the value is too long, or if the run has
 * too many secrets. */
bool policy_keep_secret(Policy *policy, const char *name, const char *value, GError **error);

/* Brokers the variable `name`, whose real value is in `host_env`, to the host pattern `target`. It
 * may be called again to add more targets. The caller must allow `target` separately. */
bool policy_broker(Policy *policy, char **host_env, const char *name, const char *target,
                   GError **error);

/* Gives the run a value from the secret store, as the variable `name`. `hosts` is a NULL-terminated
 * list. If it is empty, the sandbox gets the real value. Otherwise those hosts are allowed, and the
 * value is brokered to them. */
bool policy_add_secret(Policy *policy, const char *name, const char *value, char **hosts,
                       GError **error);

/* Adds a phrase to `list`, which is a policy's `brought` or `left`, unless it is there already. */
void policy_note(GPtrArray *list, const char *format, ...) G_GNUC_PRINTF(2, 3);

void policy_free(Policy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Policy, policy_free)
