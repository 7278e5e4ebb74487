/* Handles a "connection": a saved login to a subscription, such as ChatGPT, that an agent uses in
 * place of an API key. The command line and the server import and refresh connections with this
 * module, and the supervisor adds one to a run's policy. It does no I/O.
 *
 * A connection is the JSON object {"format": 1, "name", "agent", "mode", "login"}. Its "login" is
 * the content of the agent's own login file, whose layout the agent's preset describes. Its "mode"
 * is "brokered" if the sandbox gets a placeholder and the edge sends the real token, or "exposed"
 * if the real file is put in the sandbox.
 *
 * Below, `broker` is the preset's "login"."broker" object, which says where the tokens are in the
 * login file and how to refresh them with OAuth. */
#pragma once

#include "policy/agents/preset.h"
#include "policy/grants.h"

enum {
    LOGIN_FORMAT = 1,
    LOGIN_MARGIN_SECONDS = 60,        /* a token is renewed this long before it expires */
    LOGIN_TOKEN_BYTES_MAX = 6 * 1024, /* two tokens must fit in one message from the edge */
};

/* Returns the "login" member of the preset `spec`, or NULL with an error if there is none. `agent`
 * is the preset's name, for the message. */
const json_t *login_spec(const char *agent, const json_t *spec, GError **error);

/* Returns a new connection called `name`, made from `file`, the parsed login file of the agent. The
 * connection is brokered if the preset has a "broker", and exposed otherwise. */
json_t *login_import(const Preset *preset, const char *name, json_t *file, GError **error);

/* Whether a run with this connection can read the real tokens. */
bool login_is_exposed(const json_t *connection);

/* Adds the tokens of policy->agent->connection to the run's secrets. For a brokered connection, it
 * binds a placeholder to the providers' hosts and returns that in *key. For an exposed one, it adds
 * the real login file to the agent's files. The caller allows the hosts. */
bool login_grant(Policy *policy, char **key, GError **error);

/* Returns a token of `connection` as a borrowed JSON string. `which` is "access_token" or
 * "refresh_token". Returns NULL with an error if the login has no plausible token there. */
json_t *login_token(const json_t *connection, const json_t *broker, const char *which,
                    GError **error);

/* Returns the JSON body of the OAuth request that refreshes the connection's tokens. */
char *login_refresh_request(const json_t *connection, const json_t *broker, GError **error);

/* Stores the new tokens from the answer to a refresh request. `answer` has the HTTP "status" (0 if
 * no answer came, and then a "problem" says why) and the members of RFC 6749 section 5.1.
 * `connection` may have changed even if this fails. The error's code is ERROR_DENIED if trying
 * again cannot help. */
bool login_take_refresh(json_t *connection, const json_t *broker, const json_t *answer,
                        GError **error);

/* Whether `text`, which may be NULL, is one printable word of a plausible length for a token. */
bool login_could_be_token(const char *text);

/* Returns when the access token of a brokered connection expires, in seconds since the epoch, or 0
 * if that is not known. */
gint64 login_expiry(const json_t *connection, const char *access_token);

/* Whether `expiry` has passed or is at most `margin_seconds` away. An expiry of 0 never passes. */
bool login_has_expired(gint64 expiry, gint64 margin_seconds);
