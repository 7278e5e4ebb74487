/* Requests to GitHub's API. A rate limit is waited out, within a bound. What only reads is tried
 * again after a failure; what writes never is, since it may have been done. */
#pragma once

#include "net/settings.h"

enum {
    API_REPLY_BYTES_MAX = 32 << 20,
    API_WAIT_SECONDS_MAX = 5 * 60, /* for rate limits, in all, for one request */
    API_PAGES_MAX = 100,
    API_TOKEN_DELAY_SECONDS = 5,
};

typedef struct {
    const NetSettings *net;
    const Remote *remote;
    const char *bearer; /* a token or an App's JWT */
    gint64 known_us;    /* by when all of GitHub knows it, by the monotonic clock; or 0 */
} Api;

/* A new installation token takes a moment to reach GitHub's replicas, and is refused meanwhile.
 * After such a refusal, the second function waits a little, and says whether to try again. The
 * requests below see to that themselves. */
void api_note_new_token(Api *api);
bool api_await_token(const Api *api);

typedef struct {
    long status;  /* 0 if none came */
    char *next;   /* the URL of the next page, or NULL */
    char *scopes; /* of a classic token, or NULL */
} ApiDetails;

void api_details_clear(ApiDetails *details);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ApiDetails, api_details_clear)

/* `path` follows the API's root. Takes `body`, which may be NULL, as may `details`. Returns the
 * body of a 2xx. An error has the code ERROR_NO_ANSWER if the request may have been carried out. */
json_t *api_call(const Api *api, const char *method, const char *path, json_t *body,
                 ApiDetails *details, GError **error);

/* The same, for a POST that does no harm if it is done twice. */
json_t *api_post_repeatable(const Api *api, const char *path, json_t *body, ApiDetails *details,
                            GError **error);

/* All the pages of a list, which is the reply itself or its `member`. */
json_t *api_list(const Api *api, const char *path, const char *member, GError **error);

/* Returns "data", unless there are "errors". Those have the code ERROR_DECLINED, or ERROR_NO_ANSWER
 * if GitHub broke down or a mutation may have been carried out. */
json_t *api_graphql(const Api *api, const char *query, json_t *variables, GError **error);

/* Ends the installation token that is the bearer. */
bool api_revoke(const Api *api, GError **error);

/* "/repos/OWNER/NAME" and what follows. */
char *api_path(const Api *api, const char *format, ...) G_GNUC_PRINTF(2, 3);
