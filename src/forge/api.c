#include "forge/api.h"

#include "forge/client.h"
#include "http/head.h"

#include <curl/curl.h>

enum {
    TRIES = 3,
    LIMITED_TRIES = 6,
    REQUEST_SECONDS = 120,
    SILENT_LIMIT_SECONDS = 60, /* GitHub's advice, where it names no time */
    MESSAGE_BYTES_MAX = 400,
};

typedef struct curl_slist CurlList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CurlList, curl_slist_free_all)

typedef struct {
    const Api *api;
    const char *method;
    const char *url;
    const char *body;
    bool repeatable;
} Request;

typedef struct {
    long status;
    GHashTable *fields; /* by name, in lower case */
    GString *body;
    bool was_sent;
    char problem[CURL_ERROR_SIZE];
} Reply;

static void reply_clear(Reply *reply)
{
    g_hash_table_unref(reply->fields);
    g_string_free(reply->body, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reply, reply_clear)

static size_t take_body(char *data, size_t size G_GNUC_UNUSED, size_t len, void *reply)
{
    GString *body = ((Reply *)reply)->body;
    g_string_append_len(body, data, (gssize)len);
    return body->len > API_REPLY_BYTES_MAX ? 0 : len;
}

static size_t take_field(char *data, size_t size G_GNUC_UNUSED, size_t len, void *reply)
{
    Span name, value = {data, len};
    if (span_take(&value, ':', &name))
        g_hash_table_replace(((Reply *)reply)->fields, g_ascii_strdown(name.data, (gssize)name.len),
                             g_strstrip(span_dup(value)));
    return len;
}

static CurlList *make_fields(const Request *request)
{
    g_autofree char *authorization =
        g_strconcat("Authorization: Bearer ", request->api->bearer, NULL);
    CurlList *fields = curl_slist_append(NULL, authorization);
    fields = curl_slist_append(fields, "Accept: application/vnd.github+json");
    fields = curl_slist_append(fields, "X-GitHub-Api-Version: 2022-11-28");
    fields = curl_slist_append(fields, "Expect:");
    return request->body ? curl_slist_append(fields, "Content-Type: application/json") : fields;
}

static void send_once(const Request *request, Reply *reply)
{
    *reply = (Reply){.fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                     .body = g_string_new(NULL)};
    const Api *api = request->api;
    g_autoptr(CurlList) fields = make_fields(request);
    g_autoptr(CurlList) mappings =
        reach_prepare(api->reach, &api->remote->api_host, api->remote->port);
    CURL *curl = api->reach->curl;
    /* On a connection that is used again, libcurl would repeat a write whose reply was lost. */
    curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, (long)!request->repeatable);
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, fields);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
    if (request->body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)REQUEST_SECONDS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, reply);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_field);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, reply);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, reply->problem);
    CURLcode result = curl_easy_perform(curl);
    long sent_bytes = 0;
    curl_easy_getinfo(curl, CURLINFO_REQUEST_SIZE, &sent_bytes);
    reply->was_sent = sent_bytes > 0 || result == CURLE_OK || result == CURLE_SEND_ERROR;
    if (result == CURLE_OK)
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->status);
}

static const char *field(const Reply *reply, const char *name)
{
    return g_hash_table_lookup(reply->fields, name);
}

/* The seconds to wait, or -1 if this is no rate limit. GraphQL reports one with 200. */
static gint64 limit_wait(const Reply *reply, unsigned earlier_limits)
{
    const char *after = field(reply, "retry-after"), *reset = field(reply, "x-ratelimit-reset");
    bool spent = g_strcmp0(field(reply, "x-ratelimit-remaining"), "0") == 0 && reset;
    bool refused = reply->status == 403 || reply->status == 429 ||
                   (reply->status == 200 && spent &&
                    span_starts_with(span_of_string(reply->body), "{\"errors\"") &&
                    strstr(reply->body->str, "RATE_LIMIT"));
    if (!refused)
        return -1;
    if (after)
        return CLAMP(g_ascii_strtoll(after, NULL, 10), 1, G_MAXINT32);
    if (spent) {
        gint64 left = CLAMP(g_ascii_strtoll(reset, NULL, 10), 0, G_MAXUINT32) - time(NULL);
        return MAX(left, 0) + 1;
    }
    return reply->status == 429 || strstr(reply->body->str, "rate limit")
               ? SILENT_LIMIT_SECONDS << earlier_limits
               : -1;
}

/* "errors" holds strings on some routes, and objects on others. */
static char *complaint_of(const json_t *reply)
{
    GString *text = g_string_new(json_get_string(reply, "message"));
    const json_t *errors = json_object_get(reply, "errors");
    for (size_t i = 0; i < json_array_size(errors); i++) {
        const json_t *one = json_array_get(errors, i);
        g_string_append_printf(text, "%s%s", text->len > 0 ? "; " : "",
                               json_string_value(one) ?: json_get_string(one, "message")
                                   ?: json_get_string(one, "code") ?: "");
    }
    return g_string_free(g_string_truncate(text, MESSAGE_BYTES_MAX), FALSE);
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

static json_t *conclude(const Request *request, const Reply *reply, ApiDetails *details,
                        GError **error)
{
    if (details) {
        api_details_clear(details);
        *details = (ApiDetails){reply->status, next_page(request, field(reply, "link")),
                                g_strdup(field(reply, "x-oauth-scopes"))};
    }
    g_autoptr(json_t) body =
        reply->status == 204 ? json_object() : json_parse(span_of_string(reply->body), NULL);
    if (body && reply->status / 100 == 2)
        return g_steal_pointer(&body);
    const char *host = request->api->remote->api_host.text;
    bool unknown = reply->was_sent && reply->status / 100 != 3 && reply->status / 100 != 4;
    g_autofree char *complaint = complaint_of(body);
    if (reply->status == 0)
        g_set_error(error, POSTERN_ERROR, unknown ? FORGE_UNKNOWN : 0, "no answer came from %s: %s",
                    host, reply->problem);
    else
        g_set_error(error, POSTERN_ERROR, unknown ? FORGE_UNKNOWN : 0, "%s answered %ld: %s", host,
                    reply->status, *complaint ? complaint : "no reason can be read");
    return NULL;
}

static json_t *send_request(const Request *request, ApiDetails *details, GError **error)
{
    gint64 waited = 0;
    for (unsigned failures = 0, limits = 0;;) {
        g_auto(Reply) reply;
        send_once(request, &reply);
        gint64 wait = limit_wait(&reply, limits);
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
        } else if ((reply.status == 0 || reply.status >= 500) && reply.was_sent &&
                   request->repeatable && ++failures < TRIES) {
            g_usleep(G_USEC_PER_SEC / 8 << failures);
        } else {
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

json_t *api_post_again(const Api *api, const char *path, json_t *body, ApiDetails *details,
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
                      !fail(error, "GitHub sent something other than a list")))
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
    if (!reply)
        return NULL;
    json_t *data = json_object_get(reply, "data");
    if (json_is_object(data) && !json_object_get(reply, "errors"))
        return json_incref(data);
    g_autofree char *complaint = complaint_of(reply);
    g_set_error(error, POSTERN_ERROR, FORGE_DECLINED, "%s answered: %s", api->remote->api_host.text,
                complaint);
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
