/* Sends requests to GitHub's REST and GraphQL APIs, for postern-forge and the server. The calls
 * block. They wait out a rate limit, within a bound. A request that only reads is tried again after
 * a failure; one that writes never is, since GitHub may have carried it out. */
#pragma once

#include "net/settings.h"

enum {
    API_REPLY_BYTES_MAX = 32 << 20,
    API_WAIT_SECONDS_MAX = 5 * 60, /* for rate limits, in all, for one request */
    API_PAGES_MAX = 100,
    API_TOKEN_DELAY_SECONDS = 5,
};

/* Where requests go, and with which credential. */
typedef struct {
    const NetSettings *net;
    const Remote *remote; /* the repository, which also gives the API's host */
    const char *bearer;   /* a token or an App's JWT */
    gint64 known_us;      /* the monotonic time by when a new `bearer` works everywhere; or 0 */
} Api;

/* Records that api->bearer has just been made. A new installation token takes a moment to reach all
 * of GitHub's servers, and some refuse it meanwhile. */
void api_note_new_token(Api *api);

/* Call this after GitHub has refused the token. If the token is still new, sleeps briefly and
 * returns true: try again. The request functions below do this themselves. */
bool api_await_token(const Api *api);

/* More about a response than its body. Starts zeroed. */
typedef struct {
    long status;  /* the HTTP status; 0 if no response came */
    char *next;   /* the URL of the next page, or NULL */
    char *scopes; /* the scopes of a classic personal token, or NULL */
} ApiDetails;

void api_details_clear(ApiDetails *details);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ApiDetails, api_details_clear)

/* Sends a REST request for `path`, which follows the API's root, and returns the body of a 2xx
 * response. Takes `body`. `body` and `details` may be NULL. An error has the code ERROR_NO_ANSWER
 * if the request may have been carried out, and ERROR_EXISTS if it would open a second pull request
 * for a branch. */
json_t *api_call(const Api *api, const char *method, const char *path, json_t *body,
                 ApiDetails *details, GError **error);

/* Sends a POST as api_call() does, but tries again after a failure. Use it only for a request that
 * does no harm if it is carried out twice. */
json_t *api_post_repeatable(const Api *api, const char *path, json_t *body, ApiDetails *details,
                            GError **error);

/* Gets every page of the list at `path`, and returns one array. Each page is itself an array if
 * `member` is NULL, and otherwise an object with the array under that name. */
json_t *api_list(const Api *api, const char *path, const char *member, GError **error);

/* Sends a GraphQL request, and returns the response's "data". If the response has "errors", fails
 * with the code ERROR_DECLINED; or with ERROR_NO_ANSWER if GitHub broke down or a mutation may have
 * been carried out. `variables` is borrowed, and may be NULL. */
json_t *api_graphql(const Api *api, const char *query, json_t *variables, GError **error);

/* Revokes api->bearer, which must be an installation token. Succeeds if it is already invalid. */
bool api_revoke(const Api *api, GError **error);

/* Returns "/repos/OWNER/NAME" for the repository, followed by the formatted text. */
char *api_path(const Api *api, const char *format, ...) G_GNUC_PRINTF(2, 3);
