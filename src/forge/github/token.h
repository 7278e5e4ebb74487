/* Tokens for GitHub: an App's, minted for one purpose, or else the user's own. */
#pragma once

#include "forge/github/api.h"

/* These are all the permissions that can be asked for. None has `workflows` or `actions`. */
typedef enum {
    PURPOSE_READ,
    PURPOSE_PUSH,
    PURPOSE_PULLS,
    PURPOSE_ISSUES,
    PURPOSE_COUNT,
} Purpose;

/* PURPOSE_READ for a name that is not "push", "pulls" or "issues". */
Purpose token_purpose(const char *name);

typedef struct {
    Api api; /* for the first repository that it covers */
    char *value;
    bool minted; /* and so revoked when it is freed */
    /* {"kind": "app" or "personal", "covered": [URL], "left_out": {URL: why}, "expires",
     *  "installation", "permissions", "granted", "unavailable"}; the last five are an App's. */
    json_t *grant;
} Token;

/* For those of `remotes` that share a host and an installation with the first that has one. Any
 * other purpose than reading takes one repository. The result borrows from the arguments. With no
 * credential, the error has the code ERROR_NO_CREDENTIAL. */
Token *token_get(const NetSettings *net, const GPtrArray *remotes, Purpose purpose, GError **error);
Token *token_get_one(const NetSettings *net, const Remote *remote, Purpose purpose, GError **error);

void token_free(Token *token);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Token, token_free)

bool token_revoke(const Api *api, GError **error);

/* The login that GitHub shows beside what this token writes. */
char *token_login(const Token *token, GError **error);

/* Adds the "login" to the grant. For a personal token, also its owner's "roles" by repository, and
 * the "scopes" of a classic one. */
bool token_describe(Token *token, const GPtrArray *remotes, GError **error);
