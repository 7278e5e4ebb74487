/* Package registries that the user has named, with the logins for them. They come from the config
 * key `setup.credentials` and from ~/.npmrc (personal/npmrc.h), and never from a repository. A run
 * may only read from them, and has a placeholder for each login. This module does no I/O. */
#pragma once

#include "policy/grants.h"

enum {
    PRIVATE_REGISTRIES_MAX = 32
};

typedef struct {
    char *target;  /* HOST[:PORT] */
    char *path;    /* below which the registry lies: "" or "/some/path" */
    char *origin;  /* where the user named the registry, for messages */
    Secret *login; /* or NULL; its name is that of the variable that gets the placeholder */
    /* For a login of ~/.npmrc, the key of its line in the sandbox's ~/.npmrc; otherwise NULL. */
    char *npmrc_key;
    char *alias; /* another variable that gets the placeholder unless it is set; or NULL */
} PrivateRegistry;

typedef struct PrivateRegistries {
    GPtrArray *list; /* of PrivateRegistry */
    GString *npmrc;  /* the lines of the sandbox's ~/.npmrc that hold no login */
    GPtrArray *left; /* of char *: what could not be used, as phrases for policy_note() */
} PrivateRegistries;

PrivateRegistries *private_registries_new(void);
void private_registries_free(PrivateRegistries *registries);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PrivateRegistries, private_registries_free)

/* Adds a registry with no login yet, and returns it, borrowed. `place` is HOST[:PORT][/PATH], to be
 * reached over HTTPS. Fails if `egress` passes that host through unread. */
PrivateRegistry *private_registries_add(PrivateRegistries *registries, const char *place,
                                        const char *origin, const Egress *egress, GError **error);

/* Adds the registries of `setup.credentials` in the config of `policy`, with their logins from
 * `host_env`. One whose variable is not set is only noted in `left`. */
bool private_registries_add_for_setup(PrivateRegistries *registries, const Policy *policy,
                                      char **host_env, GError **error);

/* Lets the run of `policy` read from the registries, brokers their logins for reading alone, and
 * sets policy->npmrc. */
bool private_registries_grant(const PrivateRegistries *registries, Policy *policy, GError **error);

/* Returns a hash of the registries and their logins. Without the secret `salt`, a guess at a
 * password cannot be checked against the hash. */
char *private_registries_fingerprint(const PrivateRegistries *registries, Span salt);
