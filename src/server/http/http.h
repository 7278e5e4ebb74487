/* The server's HTTP listener, built on libmicrohttpd. It reads requests from untrusted clients
 * within limits on size and time, and passes them to the router (router.h). Each connection has
 * a POSIX thread of its own, so a handler may block. */
#pragma once

#include "server/server.h"

typedef struct Http Http;

/* Binds to `address`, which is HOST:PORT; port 0 picks a free port. `has_tls` sets the scheme of
 * http_url(). No request is answered until http_start(). */
Http *http_listen(Server *server, const char *address, bool has_tls, GError **error);

/* Starts answering requests. `certificate` and `key` are PEM text that must outlive `http`, or
 * both NULL for plain HTTP. */
bool http_start(Http *http, const char *certificate, const char *key, GError **error);

/* The listener's URL, with the port that was actually bound. */
const char *http_url(const Http *http);

/* Stops listening, waits for the requests in progress, and frees `http`. */
void http_stop(Http *http);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Http, http_stop)
