/* Gives runs the subscription logins ("connections") that members have stored on the server, and
 * refreshes their OAuth tokens. A connection is either exposed, which means that the whole login
 * goes into the sandbox, or brokered. A brokered connection's refresh token never leaves the
 * server: the worker gets only access tokens.
 *
 * In both functions, `run` is a row of the table runs whose request names a connection. */
#pragma once

#include "server/server.h"

/* Returns the run's connection for its order, in the form that policy/agents/login.h describes.
 * In a brokered connection, every secret but the access token is replaced with a dummy value. */
json_t *logins_for_run(Server *server, Db *db, const json_t *run, GError **error);

/* Returns {"value", "expires"} for a fresh access token of a brokered connection. `held` is the
 * token that the worker has and wants replaced. The provider is asked only if no other run has
 * already renewed it, and by one server at a time. */
json_t *logins_renew(Server *server, Db *db, const json_t *run, const char *held, GError **error);
