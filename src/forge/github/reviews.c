#include "forge/github/reviews.h"

#include "forge/client.h"
#include "forge/github/token.h"
#include "review/protocol.h"

enum {
    ROUNDS = 4
};

typedef struct {
    Remote *remote;
    Token *token;
    char *login;
    json_int_t number;
} Pull;

static void pull_clear(Pull *pull)
{
    g_clear_pointer(&pull->token, token_free);
    remote_free(pull->remote);
    g_free(pull->login);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pull, pull_clear)

static bool pull_open(Pull *pull, const NetSettings *net, const json_t *request, Purpose purpose,
                      GError **error)
{
    pull->number = json_get_integer(request, "number");
    return (pull->remote = net_settings_remote(net, request, error)) &&
           (pull->token = token_get_one(net, pull->remote, purpose, error)) &&
           (pull->login = token_login(pull->token, error));
}

static json_t *read_pull(const Pull *pull, GError **error)
{
    g_autofree char *path = api_path(&pull->token->api, "/pulls/%lld", pull->number);
    json_t *reply = api_call(&pull->token->api, "GET", path, NULL, NULL, error);
    if (!reply)
        g_prefix_error(error, "pull request %lld of %s: ", pull->number, pull->remote->path);
    return reply;
}

/* Anyone can copy a marker, so only what our own identity wrote counts. */
static json_t *list_ours(const Pull *pull, GError **error)
{
    g_autofree char *path = api_path(&pull->token->api, "/pulls/%lld/reviews", pull->number);
    g_autoptr(json_t) all = api_list(&pull->token->api, path, NULL, error);
    if (!all)
        return NULL;
    json_t *ours = json_array();
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *each = json_array_get(all, i);
        const char *author = json_get_string(json_object_get(each, "user"), "login");
        if (span_is_caseless(span_of(author ?: ""), pull->login) && json_get_string(each, "body") &&
            g_strcmp0(json_get_string(each, "state"), "PENDING") != 0)
            json_array_append(ours, each);
    }
    return ours;
}

/* The last line, where no quoted text can stand. */
static const char *mark_of(const json_t *review)
{
    const char *line = strrchr(json_get_string(review, "body"), '\n');
    return line && g_str_has_prefix(line + 1, REVIEW_MARK) ? line + 1 : "";
}

json_t *reviews_read_pull(const NetSettings *net, const json_t *request, GError **error)
{
    g_auto(Pull) pull = {0};
    if (!pull_open(&pull, net, request, PURPOSE_READ, error))
        return NULL;
    g_autoptr(json_t) found = read_pull(&pull, error);
    g_autoptr(json_t) reviews = found ? list_ours(&pull, error) : NULL;
    if (!reviews)
        return NULL;
    json_t *marks = json_array();
    for (size_t i = 0; i < json_array_size(reviews); i++)
        json_array_append_new(marks, json_string(mark_of(json_array_get(reviews, i))));
    const json_t *head = json_object_get(found, "head"), *base = json_object_get(found, "base");
    return json_pack("{s:s, s:s, s:s, s:b, s:s, s:s, s:s, s:s, s:o}", "title",
                     json_get_text(found, "title"), "body", json_get_text(found, "body"), "author",
                     json_get_text(json_object_get(found, "user"), "login"), "draft",
                     json_is_true(json_object_get(found, "draft")), "state",
                     json_get_text(found, "state"), "head", json_get_text(head, "sha"), "base",
                     json_get_text(base, "sha"), "base_branch", json_get_text(base, "ref"), "marks",
                     marks);
}

static json_t *conclude(const char *outcome, const json_t *review)
{
    return json_pack("{s:s, s:s?}", "outcome", outcome, "url", json_get_string(review, "html_url"));
}

/* *result stays NULL if the review is still to be posted. */
static bool look_first(const Pull *pull, const json_t *request, const char *if_found,
                       json_t **result, GError **error)
{
    g_autoptr(json_t) reviews = list_ours(pull, error);
    for (size_t i = 0; i < json_array_size(reviews) && !*result; i++) {
        const json_t *review = json_array_get(reviews, i);
        if (g_str_has_prefix(mark_of(review), json_get_string(request, "marker")))
            *result = conclude(if_found, review);
    }
    if (!reviews || *result)
        return reviews != NULL;
    g_autoptr(json_t) now = read_pull(pull, error);
    if (now && !json_equal(json_object_get(json_object_get(now, "head"), "sha"),
                           json_object_get(request, "head")))
        *result = conclude("head_moved", NULL);
    return now != NULL;
}

json_t *reviews_post(const NetSettings *net, const json_t *request, GError **error)
{
    const char *head, *marker, *body, *fallback;
    json_t *comments;
    g_auto(Pull) pull = {0};
    if (!json_take((json_t *)request, error, "{s:s, s:s, s:s, s:s, s:o}", "head", &head, "marker",
                   &marker, "body", &body, "fallback", &fallback, "comments", &comments) ||
        !pull_open(&pull, net, request, PURPOSE_PULLS, error))
        return NULL;
    g_autofree char *path = api_path(&pull.token->api, "/pulls/%lld/reviews", pull.number);
    const char *outcome = "already_posted";
    bool inline_comments = true;
    for (unsigned round = 1;; round++) {
        json_t *result = NULL;
        if (!look_first(&pull, request, outcome, &result, error) || result)
            return result;
        outcome = inline_comments ? "posted" : "posted_summary";
        g_auto(ApiDetails) details = {0};
        g_autoptr(GError) cause = NULL;
        g_autoptr(json_t) review =
            api_call(&pull.token->api, "POST", path,
                     json_pack("{s:s, s:s, s:s, s:O*}", "commit_id", head, "event", "COMMENT",
                               "body", inline_comments ? body : fallback, "comments",
                               inline_comments ? comments : NULL),
                     &details, &cause);
        if (review)
            return conclude(outcome, review);
        bool refused_anchor =
            details.status == 422 && inline_comments && json_array_size(comments) > 0;
        if (round == ROUNDS || (!refused_anchor && cause->code != ERROR_NO_ANSWER)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        inline_comments &= !refused_anchor;
    }
}
