#include "net/https.h"

#include <curl/curl.h>

enum {
    CONNECT_SECONDS = 30
};
G_STATIC_ASSERT(HTTPS_PROBLEM_BYTES >= CURL_ERROR_SIZE);

typedef struct curl_slist CurlList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CurlList, curl_slist_free_all)

typedef struct {
    GString *bytes;
    size_t bytes_max;
} Body;

static size_t take_body(char *data, size_t size G_GNUC_UNUSED, size_t len, void *state)
{
    const Body *body = state;
    return g_string_append_len(body->bytes, data, (gssize)len)->len > body->bytes_max ? 0 : len;
}

static size_t take_field(char *data, size_t size G_GNUC_UNUSED, size_t len, void *fields)
{
    Span name, value = {data, len};
    if (span_take(&value, ':', &name)) {
        g_autofree char *key = g_ascii_strdown(name.data, (gssize)name.len),
                        *text = span_dup(value);
        json_object_set_new(fields, key, json_text(g_strstrip(text)));
    }
    return len;
}

/* The result must outlive the request. */
static CurlList *set_route(const NetSettings *net, const HttpsRequest *request)
{
    CURL *curl = net->curl;
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    /* On a connection that is used again, libcurl would repeat a write whose reply was lost. */
    curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, (long)!request->is_repeatable);
    if (net->ca_file || net->has_roots_dir)
        curl_easy_setopt(curl, CURLOPT_CAINFO, net->ca_file);
    const Mapping *mapping = net_settings_mapping(net, request->host, request->port);
    if (!mapping)
        return NULL;
    CurlList *mappings = curl_slist_append(NULL, mapping->text);
    curl_easy_setopt(curl, CURLOPT_CONNECT_TO, mappings);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    return mappings;
}

/* Returns the header lines, which must outlive the request. */
static CurlList *set_message(CURL *curl, const HttpsRequest *request)
{
    CurlList *fields = NULL;
    for (const char *const *line = request->fields; *line; line++)
        fields = curl_slist_append(fields, *line);
    if (request->signing) {
        curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, request->signing->scheme);
        curl_easy_setopt(curl, CURLOPT_USERNAME, request->signing->key_id);
        curl_easy_setopt(curl, CURLOPT_PASSWORD, request->signing->secret);
    } else {
        /* Some versions of libcurl would sign this line, which is never sent. */
        fields = curl_slist_append(fields, "Expect:");
        curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
    }
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, fields);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "postern/" POSTERN_VERSION);
    if (request->body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
    return fields;
}

HttpsReply https_send(const NetSettings *net, const HttpsRequest *request)
{
    HttpsReply reply = {.fields = json_object()};
    g_autoptr(GString) bytes = g_string_new(NULL);
    Body body = {bytes, request->reply_bytes_max};
    CURL *curl = net->curl;
    g_autoptr(CurlList) mappings G_GNUC_UNUSED = set_route(net, request);
    g_autoptr(CurlList) fields G_GNUC_UNUSED = set_message(curl, request);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, request->timeout_s);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &body);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_field);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, reply.fields);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, reply.problem);
    CURLcode result = curl_easy_perform(curl);

    long sent_bytes = 0;
    curl_easy_getinfo(curl, CURLINFO_REQUEST_SIZE, &sent_bytes);
    reply.was_sent = sent_bytes > 0 || result == CURLE_OK || result == CURLE_SEND_ERROR;
    if (result == CURLE_OK) {
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
        reply.body = json_parse_foreign(span_of_string(bytes), 0);
    } else if (!*reply.problem || !g_utf8_validate(reply.problem, -1, NULL)) {
        g_strlcpy(reply.problem, curl_easy_strerror(result), sizeof reply.problem);
    }
    curl_easy_reset(curl); /* it keeps its connections, and forgets this function's buffers */
    return reply;
}

void https_reply_clear(HttpsReply *reply)
{
    json_decref(reply->fields);
    json_decref(reply->body);
}

gint64 https_reply_number(const HttpsReply *reply, const char *name)
{
    return g_ascii_strtoll(json_get_text(reply->fields, name), NULL, 10);
}
