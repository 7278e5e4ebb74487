/* libmicrohttpd calls on_target() for a request line, on_request() once for the headers, once
 * for each piece of the body and once at the end, and finally on_end(). The client is
 * authenticated as soon as the headers are in, so the body of a refused request is never kept.
 * Bodies over SMALL_BODY_BYTES share one budget of memory across all connections. */
#include "server/http/http.h"

#include "base/fd.h"
#include "base/log.h"
#include "server/auth/guard.h"
#include "server/http/rates.h"
#include "server/http/reply.h"
#include "server/http/router.h"

#include <microhttpd.h>
#include <netdb.h>

enum {
    CONNECTIONS_MAX = 2000,
    SILENCE_SECONDS = 30,
    BODY_SECONDS = 60,
    HEAD_BYTES_MAX = 32 * 1024, /* and the buffer for a body's pieces */
    SMALL_BODY_BYTES = 256 * 1024,
    LARGE_BODIES_BYTES_MAX = 256 << 20, /* for all large bodies together */
    STREAMS_MAX = 250,                  /* open at once for one team workspace */
};

struct Http {
    Server *server;
    int listener; /* until the daemon has it */
    struct MHD_Daemon *daemon;
    char *url;
    GMutex lock;
    GQueue large; /* of Exchange, oldest first: those whose large bodies are still coming */
    size_t large_bytes;
};

typedef struct {
    Call call;
    GError *error;
    gint64 began_us;
    size_t received;
    bool is_large;
    bool is_evicted; /* under the lock, as is a large body */
} Exchange;

static bool needs_nothing(const Call *call)
{
    return g_str_equal(call->route->action, "public");
}

/* Whether a request would only fill the log: a successful poll by a worker or a monitor, preview
 * traffic, or a public page. */
static bool is_routine(const Call *call)
{
    if (call->status >= 400 || !call->route)
        return false;
    if (needs_nothing(call))
        return g_str_equal(call->route->method, "GET") &&
               !g_str_equal(call->route->name, "get_shared");
    return g_strv_contains((const char *const[]){"lease", "worker:run", "metrics:read", NULL},
                           call->route->action);
}

static void note(const Exchange *exchange, bool is_excess)
{
    const Call *call = &exchange->call;
    const char *name = call->route ? call->route->name : "none";
    server_count(call->server, "postern_requests_total{operation=\"%s\",status=\"%d\"}", name,
                 call->status);
    if (is_excess || is_routine(call))
        return;
    log_event("request", "{s:s, s:i, s:s*, s:I, s:o*}", "operation", name, "status", call->status,
              "actor", call->actor.name, "ms",
              (json_int_t)(g_get_monotonic_time() - exchange->began_us) / 1000, "database",
              db_failure(call->db) ? json_text(db_failure(call->db)->message) : NULL);
}

/* Whether a request failed for want of a valid credential. The preview gateway refuses by
 * setting a status, with no error. */
static bool is_anonymous_failure(const Call *call, const GError *error)
{
    int status = error ? refusal_status(error) : call->status;
    return !call->actor.row && status / 100 == 4 &&
           (status == 401 || !call->route || needs_nothing(call));
}

static enum MHD_Result respond(Exchange *exchange)
{
    Call *call = &exchange->call;
    GError **error = &exchange->error;
    if (!*error && (exchange->received > 0 || call_header(call, "Transfer-Encoding")))
        guard_confirm(call, error);
    g_autoptr(json_t) reply = *error ? NULL : router_serve(call, error);
    /* After a database failure, the handler's result rests on rows that were never read. */
    if (db_failure(call->db)) {
        g_clear_error(error);
        g_set_error(error, REFUSAL, 503,
                    "the server's database failed or does not answer; try again");
    } else if (!*error && call->stream.data &&
               server_count_stream(call->server, call->actor.team, 0) >= STREAMS_MAX) {
        g_set_error(error, REFUSAL, 503,
                    "the workspace has %d streams open already (logs, events and downloads), which "
                    "is the limit; close some, or try again later",
                    STREAMS_MAX);
    }
    bool is_excess = is_anonymous_failure(call, *error) && !rates_allow_failure(call);
    if (is_excess) {
        g_clear_error(error);
        g_set_error(error, REFUSAL, 429,
                    "too many requests from this address have had no valid credential; check your "
                    "token, and wait a moment");
    }
    bool is_queued = reply_queue(call, reply, *error);
    note(exchange, is_excess);
    return is_queued ? MHD_YES : MHD_NO;
}

static size_t limit_of(const Exchange *exchange)
{
    return exchange->call.route ? exchange->call.route->bytes_max : SMALL_BODY_BYTES;
}

static void refuse_size(Exchange *exchange)
{
    if (!exchange->error)
        g_set_error(&exchange->error, REFUSAL, 413,
                    "the request's body is too large; the limit for this path is %zu bytes",
                    limit_of(exchange));
}

/* Takes a request off the list of large bodies. The caller holds the lock. */
static void unlist(Http *http, Exchange *exchange)
{
    if (g_queue_remove(&http->large, exchange))
        http->large_bytes -= exchange->call.raw->len;
}

/* Anyone can send a large body to the webhook, and GitHub sends its own quickly. So when memory
 * runs short, the body that has been arriving for longest is dropped. */
static void keep_large(Http *http, Exchange *exchange, Span piece)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&http->lock);
    if (!exchange->is_large) {
        exchange->is_large = true;
        g_queue_push_tail(&http->large, exchange);
        http->large_bytes += exchange->call.raw->len;
    }
    if (exchange->is_evicted)
        return;
    g_string_append_len(exchange->call.raw, piece.data, (gssize)piece.len);
    for (http->large_bytes += piece.len; http->large_bytes > LARGE_BODIES_BYTES_MAX;) {
        Exchange *oldest = g_queue_peek_head(&http->large);
        unlist(http, oldest);
        oldest->is_evicted = true;
        g_string_free(oldest->call.raw, TRUE);
        oldest->call.raw = g_string_new(NULL);
    }
}

/* After this, no other connection can evict the body, so it may be read without the lock. */
static Exchange *settle_body(Http *http, Exchange *exchange)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&http->lock);
    if (exchange->is_large)
        unlist(http, exchange);
    if (exchange->is_evicted && !exchange->error)
        g_set_error(&exchange->error, REFUSAL, 503,
                    "the server is receiving too many large requests at once; try again");
    return exchange;
}

/* A refused request's body is read and dropped, or its sender might not hear the answer. */
static enum MHD_Result take_piece(Http *http, Exchange *exchange, Span piece)
{
    exchange->received += piece.len;
    if (exchange->received > limit_of(exchange))
        refuse_size(exchange);
    if (!exchange->error && exchange->received > SMALL_BODY_BYTES)
        keep_large(http, exchange, piece);
    else if (!exchange->error)
        g_string_append_len(exchange->call.raw, piece.data, (gssize)piece.len);
    return exchange->received <= 2 * limit_of(exchange) &&
                   g_get_monotonic_time() - exchange->began_us <
                       BODY_SECONDS * (gint64)G_USEC_PER_SEC
               ? MHD_YES
               : MHD_NO;
}

/* This is the only callback in which libmicrohttpd gives the target exactly as it was sent. */
static void *on_target(void *data, const char *target, struct MHD_Connection *connection)
{
    Http *http = data;
    Exchange *exchange = g_new(Exchange, 1);
    *exchange = (Exchange){{http->server, connection, .db = db_new(http->server->pool),
                            .params = json_object(), .raw = g_string_new(NULL),
                            .fields = g_ptr_array_new_with_free_func(g_free),
                            .target = g_strdup(target ?: "")},
                           .began_us = g_get_monotonic_time()};
    return exchange;
}

static enum MHD_Result on_request(void *data, struct MHD_Connection *connection G_GNUC_UNUSED,
                                  const char *path, const char *method,
                                  const char *version G_GNUC_UNUSED, const char *piece, size_t *len,
                                  void **state)
{
    Http *http = data;
    Exchange *exchange = *state;
    if (exchange->call.method && *len == 0)
        return respond(settle_body(http, exchange));
    if (exchange->call.method) {
        Span taken = {piece, *len};
        *len = 0;
        return take_piece(http, exchange, taken);
    }
    exchange->call.method = method;
    g_autofree char *preview =
        site_preview_label(&http->server->site, call_header(&exchange->call, "Host") ?: "");
    if (preview)
        exchange->call.route = http->server->gateway;
    else if (router_match(&exchange->call, method, path, &exchange->error))
        guard_authenticate(&exchange->call, &exchange->error);
    if (g_ascii_strtoull(call_header(&exchange->call, "Content-Length") ?: "", NULL, 10) <=
        limit_of(exchange))
        return MHD_YES;
    refuse_size(exchange);
    return respond(exchange);
}

static void on_end(void *data, struct MHD_Connection *connection G_GNUC_UNUSED, void **state,
                   enum MHD_RequestTerminationCode how G_GNUC_UNUSED)
{
    g_autofree Exchange *exchange = g_steal_pointer(state);
    if (!exchange)
        return;
    Call *call = &settle_body(data, exchange)->call;
    if (call->stream.data)
        call->stream.free(call->stream.data);
    db_free(call->db);
    actor_clear(&call->actor);
    g_free(call->bearer_hash);
    g_free(call->target);
    json_decref(call->params);
    g_ptr_array_unref(call->fields);
    if (call->sent)
        g_string_free(call->sent, TRUE);
    explicit_bzero(call->raw->str, call->raw->len);
    g_string_free(call->raw, TRUE);
    g_clear_error(&exchange->error);
}

static int listen_on(const char *host, int port, GError **error)
{
    g_autofree char *service = g_strdup_printf("%d", port);
    struct addrinfo *found = NULL;
    int problem =
        getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (problem != 0) {
        error_set(error, "cannot find %s: %s", host, gai_strerror(problem));
        return -1;
    }
    AUTO_CLOSE int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool listens =
        (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
         bind(fd, found->ai_addr, found->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0) ||
        fail_errno(error, "cannot listen on port %d of %s", port, host);
    freeaddrinfo(found);
    return listens ? take_fd(&fd) : -1;
}

Http *http_listen(Server *server, const char *address, bool has_tls, GError **error)
{
    g_autofree char *given = g_strconcat("tcp://", address, NULL), *host = NULL;
    int port = -1;
    if (!g_uri_split_network(given, 0, NULL, &host, &port, NULL) || port < 0) {
        error_set(error, "--listen takes ADDRESS:PORT, such as 127.0.0.1:8640");
        return NULL;
    }
    int fd = listen_on(host, port, error);
    if (fd < 0)
        return NULL;
    struct sockaddr_in6 bound = {0}; /* the port is at the same place in both families */
    getsockname(fd, (struct sockaddr *)&bound, &(socklen_t){sizeof bound});
    Http *http = g_new(Http, 1);
    *http = (Http){server, fd,
                   .url = g_uri_join(0, has_tls ? "https" : "http", NULL, host,
                                     ntohs(bound.sin6_port), "", NULL, NULL)};
    return http;
}

bool http_start(Http *http, const char *certificate, const char *key, GError **error)
{
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, take_fd(&http->listener)},
        {MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MAX},
        {MHD_OPTION_CONNECTION_TIMEOUT, SILENCE_SECONDS},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, HEAD_BYTES_MAX},
        {MHD_OPTION_STRICT_FOR_CLIENT, 1},
        {key ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, (void *)certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
        {MHD_OPTION_END}};
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                     MHD_ALLOW_UPGRADE | (key ? MHD_USE_TLS : 0);
    http->daemon = MHD_start_daemon(
        flags, 0, NULL, NULL, on_request, http, MHD_OPTION_NOTIFY_COMPLETED, on_end, http,
        MHD_OPTION_URI_LOG_CALLBACK, on_target, http, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    return http->daemon ||
           fail(error, key ? "cannot serve TLS with the certificate and key given; check that "
                             "--tls-cert and --tls-key are a matching pair of PEM files"
                           : "cannot start the HTTP server");
}

const char *http_url(const Http *http)
{
    return http->url;
}

void http_stop(Http *http)
{
    if (http->daemon)
        MHD_stop_daemon(http->daemon);
    close_fd(&http->listener);
    g_free(http->url);
    g_free(http);
}
