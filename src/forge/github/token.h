/* Gets the GitHub token for one operation of postern-forge. If a GitHub App is set up, a new
 * installation token is made with only the repositories and permissions that the operation needs,
 * and is revoked afterwards. On a worker, the server makes that token. Otherwise the user's
 * personal token is used, from the environment or from `gh auth token`. */
#pragma once

#include "forge/github/api.h"

/* What a token is for, which decides its permissions. No other permissions can be asked for, and no
 * purpose has `workflows` or `actions`. */
typedef enum {
    PURPOSE_READ,
    PURPOSE_PUSH,
    PURPOSE_PULLS,
    PURPOSE_ISSUES,
    PURPOSE_COUNT,
} Purpose;

/* The purpose that is named "push", "pulls" or "issues". Any other name, or NULL, is
 * PURPOSE_READ. */
Purpose token_purpose(const char *name);

typedef struct {
    Api api; /* for requests with this token, to the first repository that it covers */
    char *value;
    bool minted; /* it is an App's token, which token_free() revokes */
    /* Describes the token, without its value: {"kind": "app" or "personal", "covered": [URL],
     * "left_out": {URL: why}}. An App's token also has "expires", "installation", its own
     * "permissions", those "granted" to the installation, and those that are "unavailable". */
    json_t *grant;
} Token;

/* Gets a token for `remotes`, of Remote. One token covers one host and one installation of the App:
 * those of the first repository that has any. The grant lists the others as left out. A purpose
 * other than PURPOSE_READ takes exactly one repository. The result borrows from the arguments. If
 * there is no credential, the error has the code ERROR_NO_CREDENTIAL. */
Token *token_get(const NetSettings *net, const GPtrArray *remotes, Purpose purpose, GError **error);

/* Calls token_get() for a single repository. */
Token *token_get_one(const NetSettings *net, const Remote *remote, Purpose purpose, GError **error);

void token_free(Token *token);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Token, token_free)

/* Revokes the App's token api->bearer: at GitHub, or on a worker by returning it to the server. */
bool token_revoke(const Api *api, GError **error);

/* The name of the account that GitHub shows beside what this token writes. */
char *token_login(const Token *token, GError **error);

/* Adds the account's "login" to token->grant. For a personal token, also adds "roles", which is its
 * owner's access to each of `remotes`, and the "scopes" if it is a classic token. */
bool token_describe(Token *token, const GPtrArray *remotes, GError **error);
