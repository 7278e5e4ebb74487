#include "client/client.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <errno.h>
#include <poll.h>

enum {
    CONNECT_SECONDS = 10,
    SILENCE_SECONDS = 90,
    REPLY_BYTES_MAX = 64 << 20,
    WATCH_MS = 100,
    SWITCH_BYTES_MAX = 16 * 1024,
};

struct Client {
    char *url;
    char *authorization;
    bool is_local;
    long time_ms; /* or 0 */
    Meanwhile meanwhile;
    CURLM *multi; /* keeps the connection */
};

typedef struct {
    CURL *curl;
    GString *body;
    bool (*take)(void *data, Span piece);
    void *data;
    bool has_enough;
} Reply;

G_DEFINE_QUARK(postern - client, client_error)

static bool is_loopback(const char *host)
{
    struct in_addr address;
    return g_str_equal(host, "localhost") || g_str_equal(host, "::1") ||
           (inet_pton(AF_INET, host, &address) == 1 &&
            ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

Client *client_new(const char *url, const char *token, GError **error)
{
    g_autoptr(GUri) parsed = g_uri_parse(url, 0, NULL);
    const char *scheme = parsed ? g_uri_get_scheme(parsed) : "",
               *host = parsed ? g_uri_get_host(parsed) : NULL;
    g_autofree char *word = g_strstrip(g_strdup(token ?: ""));
    if (!host || g_uri_get_userinfo(parsed) || g_uri_get_query(parsed) ||
        strlen(g_uri_get_path(parsed)) > 1 ||
        !(g_str_equal(scheme, "https") || g_str_equal(scheme, "http")))
        error_set(error, "--server takes a URL with no path, such as https://postern.example.com");
    else if (g_str_equal(scheme, "http") && !is_loopback(host))
        error_set(error, "plain HTTP is allowed only on loopback, since it would expose tokens and "
                         "secrets; use https://");
    else if (!*word || word[strspn(word, G_CSET_a_2_z G_CSET_DIGITS "_")])
        error_set(error, "POSTERN_TOKEN is missing or malformed; set POSTERN_TOKEN to an API token "
                         "for the server");
    else {
        Client *client = g_new(Client, 1);
        *client =
            (Client){g_uri_join(0, scheme, NULL, host, g_uri_get_port(parsed), "", NULL, NULL),
                     g_strconcat("Authorization: Bearer ", word, NULL), is_loopback(host),
                     .multi = curl_multi_init()};
        return client;
    }
    return NULL;
}

void client_free(Client *client)
{
    curl_multi_cleanup(client->multi);
    g_free(client->url);
    g_free(client->authorization);
    g_free(client);
}

const char *client_url(const Client *client)
{
    return client->url;
}

void client_limit_time(Client *client, long ms)
{
    client->time_ms = ms;
}

void client_watch(Client *client, Meanwhile meanwhile)
{
    client->meanwhile = meanwhile;
}

static long status_of(const Reply *reply)
{
    long status = 0;
    curl_easy_getinfo(reply->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t take_piece(char *bytes, size_t size G_GNUC_UNUSED, size_t len, void *data)
{
    Reply *reply = data;
    if (!reply->take || status_of(reply) != 200)
        return g_string_append_len(reply->body, bytes, (gssize)len)->len > REPLY_BYTES_MAX ? 0
                                                                                           : len;
    reply->has_enough = !reply->take(reply->data, (Span){bytes, len});
    return reply->has_enough ? 0 : len;
}

static CURLcode transfer(const Client *client, CURL *curl)
{
    curl_multi_add_handle(client->multi, curl);
    int running = 1;
    while (curl_multi_perform(client->multi, &running) == CURLM_OK && running &&
           meanwhile_run(client->meanwhile.run ? &client->meanwhile : NULL))
        curl_multi_poll(client->multi, NULL, 0, WATCH_MS, NULL);
    const CURLMsg *done = running ? NULL : curl_multi_info_read(client->multi, &running);
    CURLcode result = done ? done->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(client->multi, curl);
    return result;
}

static bool conclude(const Client *client, const Reply *reply, CURLcode result, const char *problem,
                     GError **error)
{
    long status = status_of(reply);
    if (reply->has_enough || (result == CURLE_OK && status / 100 == 2))
        return true;
    g_autoptr(json_t) body = json_parse(span_of_string(reply->body), NULL);
    const char *message = json_get_string(json_object_get(body, "error"), "message");
    if (result != CURLE_OK)
        g_set_error(error, CLIENT_ERROR, 0, "%s: %s", client->url,
                    *problem ? problem : curl_easy_strerror(result));
    else if (message)
        g_set_error_literal(error, CLIENT_ERROR, (int)status, message);
    else
        g_set_error(error, CLIENT_ERROR, (int)status, "%s answered with HTTP status %ld",
                    client->url, status);
    return false;
}

static CURL *prepare(const Client *client, const char *url, char *problem)
{
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, problem);
    if (client->is_local)
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    if (g_getenv("POSTERN_SERVER_CA")) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, g_getenv("POSTERN_SERVER_CA"));
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    return curl;
}

static bool send_request(const Client *client, const char *method, const char *path,
                         const char *body, const char *key, Reply *reply, GError **error)
{
    g_autofree char *url = g_strconcat(client->url, "/api/v1", path, NULL),
                    *keyed = g_strconcat("Idempotency-Key: ", key, NULL);
    const char *lines[] = {client->authorization, "Content-Type: application/json",
                           "Expect:", key ? keyed : NULL};
    struct curl_slist *fields = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(lines) && lines[i]; i++)
        fields = curl_slist_append(fields, lines[i]);
    char problem[CURL_ERROR_SIZE] = "";
    CURL *curl = reply->curl = prepare(client, url, problem);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, fields);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "postern/" POSTERN_VERSION);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, client->time_ms);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)SILENCE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_piece);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, reply);
    if (body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    bool done = conclude(client, reply, transfer(client, curl), problem, error);
    curl_easy_cleanup(curl);
    curl_slist_free_all(fields);
    return done;
}

json_t *client_call(Client *client, const char *method, const char *path, const json_t *body,
                    const char *key, GError **error)
{
    g_autofree char *text = body ? json_print(body, false) : NULL;
    g_autoptr(GString) bytes = g_string_new(NULL);
    if (!send_request(client, method, path, text, key, &(Reply){.body = bytes}, error))
        return NULL;
    json_t *reply = json_parse(span_of_string(bytes), NULL);
    if (!reply)
        g_set_error(error, CLIENT_ERROR, 502,
                    "%s did not answer in JSON; check that the URL is a Postern server's",
                    client->url);
    return reply;
}

bool client_read(Client *client, const char *path, bool (*take)(void *data, Span piece), void *data,
                 GError **error)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    return send_request(client, "GET", path, NULL, NULL, &(Reply){NULL, bytes, take, data}, error);
}

static ssize_t as_socket_would(CURLcode result, size_t len)
{
    errno = result == CURLE_AGAIN ? EAGAIN : EPIPE;
    return result == CURLE_OK ? (ssize_t)len : -1;
}

static ssize_t receive_raw(void *curl, char *bytes, size_t room)
{
    size_t len = 0;
    CURLcode result = curl_easy_recv(curl, bytes, room, &len);
    return as_socket_would(result, len);
}

static ssize_t send_raw(void *curl, const char *bytes, size_t len)
{
    size_t sent = 0;
    CURLcode result = curl_easy_send(curl, bytes, len, &sent);
    return as_socket_would(result, sent);
}

/* Reads the reply's head, and returns whether it is a 101. It reads byte by byte, so that
 * nothing after the head is consumed. */
static bool read_switch(const PumpEnd *end)
{
    g_autoptr(GString) head = g_string_new(NULL);
    while (head->len < SWITCH_BYTES_MAX && !g_str_has_suffix(head->str, "\r\n\r\n")) {
        char byte = 0;
        ssize_t len = receive_raw(end->data, &byte, 1);
        if (len == 1)
            g_string_append_c(head, byte);
        else if (len == 0 || errno != EAGAIN ||
                 poll(&(struct pollfd){end->fd, POLLIN}, 1, CONNECT_SECONDS * 1000) < 1)
            return false;
    }
    return g_str_has_prefix(head->str, "HTTP/1.1 101 ");
}

/* libcurl makes the connection, but has no way to switch to a protocol that it does not know. */
bool client_open_tunnel(Client *client, const char *path, const char *protocol, PumpEnd other,
                        GError **error)
{
    char problem[CURL_ERROR_SIZE] = "";
    CURL *curl = prepare(client, client->url, problem);
    curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    g_autofree char *request = g_strdup_printf(
        "GET /api/v1%s HTTP/1.1\r\nHost: %s\r\n%s\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n",
        path, strrchr(client->url, '/') + 1, client->authorization, protocol);
    PumpEnd end = {-1, .receive = receive_raw, .send = send_raw, .data = curl};
    bool is_switched = curl_easy_perform(curl) == CURLE_OK &&
                       curl_easy_getinfo(curl, CURLINFO_ACTIVESOCKET, &end.fd) == CURLE_OK &&
                       send_raw(curl, request, strlen(request)) == (ssize_t)strlen(request) &&
                       read_switch(&end);
    if (is_switched)
        pump_run(end, other, client->meanwhile.run ? &client->meanwhile : NULL);
    else
        g_set_error(error, CLIENT_ERROR, 0, "%s: %s", client->url,
                    *problem ? problem
                             : "the server did not switch protocols; any proxy in front of it must "
                               "pass on the Upgrade header");
    curl_easy_cleanup(curl);
    return is_switched;
}

bool client_is_transient(const GError *error)
{
    return error->domain == CLIENT_ERROR &&
           (error->code == 0 || error->code == 429 || error->code >= 500);
}
