/* The Policy struct: all that one run is granted. */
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
    Egress *egress;
    Egress *asks;        /* says which requests wait; it allows nothing */
    json_t *mcp;         /* the servers: each one's "name", "scope" and meta */
    AgentGrant *agent;   /* or NULL */
    char **env;          /* for the sandbox: placeholders, and what was passed by name */
    GPtrArray *brokered; /* of Secret: for the edge */
    GPtrArray *secrets;  /* of Secret: those, and each passed value that looks like one */
    GPtrArray *warnings; /* of text */

    /* All that follows is empty until the repository has been read. */
    char *git_dir; /* these two are what trust is bound to */
    char *origin;  /* an HTTPS URL, or NULL */
    Access *access;
    Isolation isolation;
    Rootfs root;
    GPtrArray *trusted; /* of Setting: its requests that hold only because they were trusted */
    GPtrArray *waiting; /* of Setting: those that would have to be */
} Policy;

enum {
    POLICY_SECRET_BYTES_MIN = 8
};

/* Returns a policy that grants nothing. It takes ownership of `config`. */
Policy *policy_new_empty(Config *config);

/* Adds `value` to policy->secrets under `name`. Fails past the limits on size and number. */
bool policy_keep_secret(Policy *policy, const char *name, const char *value, GError **error);

/* Brokers $`name` to `target`, which must be allowed separately. */
bool policy_broker(Policy *policy, char **host_env, const char *name, const char *target,
                   GError **error);

/* A value from the secret store: passed in, or with `hosts` brokered to them. */
bool policy_add_secret(Policy *policy, const char *name, const char *value, char **hosts,
                       GError **error);

void policy_free(Policy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Policy, policy_free)
