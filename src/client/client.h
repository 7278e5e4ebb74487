/* A client for a Postern server's HTTP API, built on libcurl. `postern --server` and workers use
 * it. Requests block, and a Client must be used by one POSIX thread at a time. */
#pragma once

#include "base/json.h"
#include "base/pump.h"

/* The domain of errors from requests. The code is the HTTP status, or 0 if no complete reply
 * came. */
#define CLIENT_ERROR (client_error_quark())
GQuark client_error_quark(void);

typedef struct Client Client;

/* Creates a client for the server at `url`, which authenticates with the bearer `token`. Plain
 * HTTP is refused except on loopback, since requests carry tokens and secrets. If
 * $POSTERN_SERVER_CA is set, it names a file of root certificates to trust in place of the
 * system's. */
Client *client_new(const char *url, const char *token, GError **error);
void client_free(Client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Client, client_free)

/* The server's URL, with no trailing slash. */
const char *client_url(const Client *client);

/* Limits each later request to `ms` milliseconds in all. 0 means no limit. */
void client_limit_time(Client *client, long ms);

/* Sets a callback that is called regularly while a request waits. If the callback returns false,
 * the request is aborted. */
void client_watch(Client *client, Meanwhile meanwhile);

/* Sends one request, and returns the JSON reply. `path` is the part after /api/v1. `body` may be
 * NULL. `key` is sent as the Idempotency-Key, and may be NULL. */
json_t *client_call(Client *client, const char *method, const char *path, const json_t *body,
                    const char *key, GError **error);

/* GETs `path`, and passes the body to `take` piece by piece as it arrives. If `take` returns
 * false, the request ends early, which counts as success. */
bool client_read(Client *client, const char *path, bool (*take)(void *data, Span piece), void *data,
                 GError **error);

/* Opens a new connection, and upgrades it to `protocol` with a GET of `path`. Then copies bytes
 * both ways between that connection and `other` until either ends. Returns false if the upgrade
 * fails. */
bool client_open_tunnel(Client *client, const char *path, const char *protocol, PumpEnd other,
                        GError **error);

/* Whether a request that failed with `error` may succeed if it is repeated later: there was no
 * reply, or the status was 429 or 5xx. */
bool client_is_transient(const GError *error);
