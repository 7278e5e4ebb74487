/* What a run may do at the door: its identity, its bearer and its repositories. Pure.
 *
 * The bearer is inside the sandbox. The door knows only its hash, and it opens nothing else. */
#pragma once

#include "base/json.h"
#include "policy/forge/remote.h"

#define ACCESS_BEARER_PREFIX "postern_"

typedef enum {
    IDENTITY_NONE,
    IDENTITY_READ,
    IDENTITY_WRITE,
} DoorIdentity;

enum {
    ACCESS_HASH_BYTES = 64
};

typedef struct {
    DoorIdentity identity;
    bool api;           /* gh as well as git */
    char *github_host;  /* HOST[:PORT] */
    GPtrArray *remotes; /* of Remote */
    char *branch;       /* the one that may be pushed, or NULL */
    char **writes;      /* the policy names of the mutations that are allowed */
    char *bearer_hash;  /* NULL without an identity, and in the door */
} Access;

void access_free(Access *access);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Access, access_free)

/* The record's "access", which is also what the edge is given. It has no bearer and no hash. */
json_t *access_to_json(const Access *access);
Access *access_from_json(json_t *json, GError **error);

/* Lists of Remote, as arrays of URLs. */
json_t *access_remotes_to_json(const GPtrArray *remotes);
GPtrArray *access_remotes_from_json(const json_t *urls, const char *github_host, GError **error);

/* Whether `host` is GitHub's, or one beside it that takes writes. */
bool access_is_forge_host(const char *github_host, const Host *host);

/* Every host name for which access_is_forge_host() is true. The caller frees the list. */
char **access_forge_hosts(const char *github_host);

char *access_hash(Span bearer);
