/* Requests to a Postern server, for the command line and for workers. One thread uses one client.
 */
#pragma once

#include "base/json.h"
#include "base/pump.h"

/* The code of such an error is the HTTP status, or 0 if no whole answer came. */
#define CLIENT_ERROR (client_error_quark())
GQuark client_error_quark(void);

typedef struct Client Client;

/* Plain HTTP is refused but on loopback, since tokens and secrets pass. $POSTERN_SERVER_CA names a
 * file of roots to trust in place of the system's. */
Client *client_new(const char *url, const char *token, GError **error);
void client_free(Client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Client, client_free)

/* With no final slash. */
const char *client_url(const Client *client);

/* For each whole request from now on. */
void client_limit_time(Client *client, long ms);

/* It is asked while a request waits, and may end that. */
void client_watch(Client *client, Meanwhile meanwhile);

/* `path` follows /api/v1. `body` and `key`, which is an Idempotency-Key, may be NULL. */
json_t *client_call(Client *client, const char *method, const char *path, const json_t *body,
                    const char *key, GError **error);

/* A GET whose body goes to `take`, piece by piece, until that returns false. */
bool client_read(Client *client, const char *path, bool (*take)(void *data, Span piece), void *data,
                 GError **error);

/* Switches a new connection to `protocol`, and joins it to `other` until either ends. */
bool client_conduit(Client *client, const char *path, const char *protocol, PumpEnd other,
                    GError **error);

/* Whether the same request may do better later. */
bool client_is_passing(const GError *error);
