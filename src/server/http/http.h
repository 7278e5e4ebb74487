/* HTTP for the server, on libmicrohttpd: a thread for each connection, so a handler may block. */
#pragma once

#include "server/server.h"

typedef struct Http Http;

/* `address` is HOST:PORT, and the port may be 0. Nothing is answered yet. */
Http *http_listen(Server *server, const char *address, bool has_tls, GError **error);

/* The two texts are PEM, which is borrowed, or NULL. */
bool http_start(Http *http, const char *certificate, const char *key, GError **error);

/* With the port that it got. */
const char *http_url(const Http *http);

/* Waits for the requests at hand. */
void http_stop(Http *http);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Http, http_stop)
