/* An Access says what a run may do at the door: which repositories it may read on their forge (the
 * git host, such as GitHub), and whether it may push and write there. The supervisor builds it (see
 * access_grant.h) and passes it to the edge, which enforces it. This module does no I/O.
 *
 * git and gh in the sandbox authenticate to the door with the run's "bearer", a random token that
 * is worthless anywhere else. The edge is given only its hash. */
#pragma once

#include "base/json.h"
#include "policy/forge/remote.h"

#define ACCESS_BEARER_PREFIX "postern_"

typedef enum {
    IDENTITY_NONE,  /* the run has no access to the forge */
    IDENTITY_READ,  /* it may fetch */
    IDENTITY_WRITE, /* it may also push one branch */
} DoorIdentity;

enum {
    ACCESS_HASH_BYTES = 64 /* the length of a result of access_hash() */
};

typedef struct {
    DoorIdentity identity;
    bool api;           /* the run may use the forge's API, as gh does, as well as git */
    char *github_host;  /* HOST[:PORT] */
    GPtrArray *remotes; /* of Remote: the repositories that the run may reach */
    char *branch;       /* the only branch that may be pushed, or NULL */
    char **writes;      /* the allowed kinds of API write, as `github.writes` names them */
    /* NULL for IDENTITY_NONE, and after access_from_json() */
    char *bearer_hash;
} Access;

void access_free(Access *access);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Access, access_free)

/* Returns the "access" of a run's record, which is also what the edge is given. It has neither the
 * bearer nor its hash. */
json_t *access_to_json(const Access *access);
Access *access_from_json(json_t *json, GError **error);

/* These two convert between an array of Remote and a JSON array of URLs. `github_host` is as for
 * remote_parse(). */
json_t *access_remotes_to_json(const GPtrArray *remotes);
GPtrArray *access_remotes_from_json(const json_t *urls, const char *github_host, GError **error);

/* Whether `host` is github.com or `github_host`, or a subdomain of either that accepts writes, such
 * as api.github.com. */
bool access_is_forge_host(const char *github_host, const Host *host);

/* Returns every host name for which access_is_forge_host() is true. The caller frees the list. */
char **access_forge_hosts(const char *github_host);

/* Returns the SHA-256 of `bearer` in hexadecimal. */
char *access_hash(Span bearer);
