#include "forge/github/api.h"

#include "forge/client.h"
#include "http/head.h"
#include "net/https.h"

enum {
    TRIES = 3,
    LIMITED_TRIES = 6,
    REQUEST_SECONDS = 120,
    SILENT_LIMIT_SECONDS = 60, /* GitHub's advice, where it names no time */
    MESSAGE_BYTES_MAX = 400,
};

typedef struct {
    const Api *api;
    const char *method;
    const char *url;
    const char *body;
    bool repeatable;
} Request;

/* "errors" holds strings on some routes, and objects on others. */
static char *complaint_of(const json_t *reply)
{
    GString *text = g_string_new(json_get_string(reply, "message"));
    const json_t *errors = json_object_get(reply, "errors");
    for (size_t i = 0; i < json_array_size(errors); i++) {
        const json_t *one = json_array_get(errors, i);
        const char *words = json_string_value(one) ?: json_get_string(one, "message"),
                   *field = words ? NULL : json_get_string(one, "field");
        g_string_append_printf(text, "%s%s%s%s", text->len > 0 ? "; " : "", field ?: "",
                               field ? ": " : "", words ?: json_get_text(one, "code"));
    }
    return g_string_free(g_string_truncate(text, MESSAGE_BYTES_MAX), FALSE);
}

static HttpsReply send_once(const Request *request)
{
    const Api *api = request->api;
    g_autofree char *authorization = g_strconcat("Authorization: Bearer ", api->bearer, NULL);
    const char *fields[] = {authorization, "Accept: application/vnd.github+json",
                            "X-GitHub-Api-Version: 2022-11-28",
                            request->body ? "Content-Type: application/json" : NULL, NULL};
    return https_send(api->net,
                      &(HttpsRequest){&api->remote->api_host, api->remote->port, request->method,
                                      request->url, fields, request->body, REQUEST_SECONDS,
                                      API_REPLY_BYTES_MAX, request->repeatable});
}

/* GitHub's limit on new content comes as a failed validation. */
static bool is_too_quick(const json_t *fault)
{
    return json_member_is(fault, "code", "abuse") ||
           g_str_has_suffix(json_get_text(fault, "message"), "was submitted too quickly");
}

/* GitHub has no code for this failed validation, so its words are read. */
static bool is_duplicate_pull(const json_t *reply)
{
    const json_t *errors = json_object_get(reply, "errors");
    for (size_t i = 0; i < json_array_size(errors); i++) {
        const json_t *one = json_array_get(errors, i);
        if (strstr(json_string_value(one) ?: json_get_text(one, "message"),
                   "A pull request already exists"))
            return true;
    }
    return false;
}

/* GraphQL answers 200 whatever went wrong. */
static long status_of_graphql(const Request *request, const json_t *fault)
{
    const char *type = json_get_string(fault, "type"), *words = json_get_text(fault, "message");
    /* Below its root, a mutation has failed only to show what it did. */
    if (g_str_has_prefix(words, "Something went wrong") ||
        (!request->repeatable && json_array_size(json_object_get(fault, "path")) > 1))
        return 500;
    if (g_strcmp0(type, "NOT_FOUND") == 0)
        return 404;
    if (g_str_has_prefix(type ?: "", "RATE_LIMIT") || strstr(words, "secondary rate limit") ||
        is_too_quick(fault))
        return 429;
    return g_strcmp0(type, "FORBIDDEN") == 0 ? 403 : 422;
}

/* The status that the reply stands for, which is not always the one that it has. */
static long status_of(const Request *request, const HttpsReply *reply)
{
    const json_t *fault = json_array_get(json_object_get(reply->body, "errors"), 0);
    if (reply->status == 200 && fault)
        return status_of_graphql(request, fault);
    const char *words =
        json_get_string(fault, "message") ?: json_get_string(reply->body, "message");
    if (reply->status == 403 && strstr(words ?: "", "rate limit"))
        return 429;
    return reply->status == 422 && is_too_quick(fault) ? 429 : reply->status;
}

/* The seconds to wait, or -1 if this is no rate limit. */
static gint64 limit_wait(const HttpsReply *reply, long status, unsigned earlier_limits)
{
    if (status != 403 && status != 429)
        return -1;
    if (json_object_get(reply->fields, "retry-after"))
        return CLAMP(https_reply_number(reply, "retry-after"), 1, G_MAXINT32);
    gint64 reset = https_reply_number(reply, "x-ratelimit-reset");
    if (reset > 0 && json_member_is(reply->fields, "x-ratelimit-remaining", "0"))
        return MAX(MIN(reset, G_MAXUINT32) - time(NULL), 0) + 1;
    return status == 429 ? SILENT_LIMIT_SECONDS << earlier_limits : -1;
}

static char *next_page(const Request *request, const char *link)
{
    g_autofree char *root = g_strconcat("<", request->api->remote->rest_url, "/", NULL);
    for (Span rest = span_of(link ?: ""), member, url; http_list_take(&rest, &member);)
        /* The token goes to no other host. */
        if (span_take(&member, '>', &url) && memmem(member.data, member.len, "rel=\"next\"", 10))
            return span_starts_with(url, root) ? span_dup(span_skip(url, 1)) : g_strdup("");
    return NULL;
}

static json_t *conclude(const Request *request, const HttpsReply *reply, ApiDetails *details,
                        GError **error)
{
    if (details) {
        api_details_clear(details);
        *details =
            (ApiDetails){reply->status, next_page(request, json_get_string(reply->fields, "link")),
                         g_strdup(json_get_string(reply->fields, "x-oauth-scopes"))};
    }
    g_autoptr(json_t) body = reply->status == 204 ? json_object() : json_incref(reply->body);
    long status = status_of(request, reply);
    if (body && status / 100 == 2)
        return g_steal_pointer(&body);
    const char *host = request->api->remote->api_host.text;
    int code = reply->was_sent && status / 100 != 3 && status / 100 != 4 ? ERROR_NO_ANSWER : 0;
    if (reply->status == 422 && is_duplicate_pull(body))
        code = ERROR_EXISTS;
    g_autofree char *complaint = complaint_of(body);
    if (status == 0)
        g_set_error(error, POSTERN_ERROR, code, "no answer came from %s: %s", host, reply->problem);
    else if (body && reply->status == 200)
        g_set_error(error, POSTERN_ERROR, code ?: ERROR_DECLINED, "%s answered: %s", host,
                    complaint);
    else
        g_set_error(error, POSTERN_ERROR, code, "%s answered %ld: %s", host, reply->status,
                    *complaint ? complaint : "no reason can be read");
    return NULL;
}

void api_note_new_token(Api *api)
{
    api->known_us = g_get_monotonic_time() + API_TOKEN_DELAY_SECONDS * (gint64)G_USEC_PER_SEC;
}

bool api_await_token(const Api *api)
{
    if (g_get_monotonic_time() >= api->known_us)
        return false;
    g_usleep(G_USEC_PER_SEC / 2);
    return true;
}

/* A replica may lack the token, or as yet only its permissions and its repositories. */
static bool may_be_for_new_token(long status)
{
    return status == 401 || status == 403 || status == 404;
}

static json_t *send_request(const Request *request, ApiDetails *details, GError **error)
{
    gint64 waited = 0;
    for (unsigned failures = 0, limits = 0;;) {
        g_auto(HttpsReply) reply = send_once(request);
        long status = status_of(request, &reply);
        gint64 wait = limit_wait(&reply, status, limits);
        if (wait >= 0) {
            waited += wait;
            if (waited > API_WAIT_SECONDS_MAX || ++limits == LIMITED_TRIES) {
                error_set(error,
                          "GitHub's rate limit is reached; try again in %" G_GINT64_FORMAT
                          " seconds",
                          wait);
                return NULL;
            }
            g_usleep((gulong)wait * G_USEC_PER_SEC);
        } else if ((status == 0 || status >= 500) && reply.was_sent && request->repeatable &&
                   ++failures < TRIES) {
            g_usleep(G_USEC_PER_SEC / 8 << failures);
        } else if (!may_be_for_new_token(status) || !api_await_token(request->api)) {
            return conclude(request, &reply, details, error);
        }
    }
}

static json_t *call(Request request, const char *path, json_t *body, ApiDetails *details,
                    GError **error)
{
    g_autofree char *url = g_strconcat(request.url, path, NULL);
    g_autofree char *text = body ? json_print(body, false) : NULL;
    json_decref(body);
    request.url = url;
    request.body = text;
    return send_request(&request, details, error);
}

json_t *api_call(const Api *api, const char *method, const char *path, json_t *body,
                 ApiDetails *details, GError **error)
{
    return call((Request){api, method, api->remote->rest_url,
                          .repeatable = http_method_is_idempotent(span_of(method))},
                path, body, details, error);
}

json_t *api_post_repeatable(const Api *api, const char *path, json_t *body, ApiDetails *details,
                            GError **error)
{
    return call((Request){api, "POST", api->remote->rest_url, .repeatable = true}, path, body,
                details, error);
}

json_t *api_list(const Api *api, const char *path, const char *member, GError **error)
{
    g_autoptr(json_t) all = json_array();
    g_auto(ApiDetails) details = {.next = g_strconcat(api->remote->rest_url, path,
                                                      strchr(path, '?') ? "&" : "?", "per_page=100",
                                                      NULL)};
    for (unsigned pages = 0; details.next; pages++) {
        if (pages == API_PAGES_MAX || !*details.next) {
            error_set(error, "GitHub's list has over %d pages, or goes on at another host",
                      API_PAGES_MAX);
            return NULL;
        }
        g_autoptr(json_t) page = call((Request){api, "GET", details.next, .repeatable = true}, "",
                                      NULL, &details, error);
        if (!page || (json_array_extend(all, member ? json_object_get(page, member) : page) < 0 &&
                      !fail(error, "GitHub sent something other than a list for %s", path)))
            return NULL;
    }
    return g_steal_pointer(&all);
}

json_t *api_graphql(const Api *api, const char *query, json_t *variables, GError **error)
{
    Request request = {api, "POST", api->remote->graphql_url,
                       .repeatable = g_str_has_prefix(query, "query")};
    g_autoptr(json_t) reply = call(
        request, "", json_pack("{s:s, s:O*}", "query", query, "variables", variables), NULL, error);
    json_t *data = json_object_get(reply, "data");
    if (json_is_object(data))
        return json_incref(data);
    if (reply)
        error_set_as(ERROR_NO_ANSWER, error, "%s answered with no data",
                     api->remote->api_host.text);
    return NULL;
}

bool api_revoke(const Api *api, GError **error)
{
    g_auto(ApiDetails) details = {0};
    g_autoptr(json_t) reply = api_call(api, "DELETE", "/installation/token", NULL, &details, error);
    if (details.status == 401) /* it is dead already */
        g_clear_error(error);
    return reply || details.status == 401;
}

char *api_path(const Api *api, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *rest = g_strdup_vprintf(format, args);
    va_end(args);
    return g_strconcat("/repos/", api->remote->path, rest, NULL);
}

void api_details_clear(ApiDetails *details)
{
    g_free(details->next);
    g_free(details->scopes);
    *details = (ApiDetails){0};
}
