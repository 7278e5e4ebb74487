/* A subscription's login, as a connection keeps it and as a run gets it. Pure.
 *
 * A connection is {"format": 1, "name", "agent", "mode": "brokered" or "exposed", "login"}, where
 * "login" is the agent's own file, whose shape the preset gives. */
#pragma once

#include "policy/agents/preset.h"
#include "policy/grants.h"

enum {
    LOGIN_FORMAT = 1,
    LOGIN_MARGIN_SECONDS = 60,        /* a token is renewed this long before it expires */
    LOGIN_TOKEN_BYTES_MAX = 6 * 1024, /* two must fit in one message from the edge */
};

/* The "login" of a preset; having none is an error. */
const json_t *login_spec(const char *agent, const json_t *spec, GError **error);

/* A new connection, from the content of the agent's file. It is brokered if it can be. */
json_t *login_import(const Preset *preset, const char *name, json_t *file, GError **error);

bool login_is_exposed(const json_t *connection);

/* Keeps the secrets of policy->agent->connection, and either binds a placeholder, which is *key, or
 * seeds the real file. The caller allows the hosts. */
bool login_grant(Policy *policy, char **key, GError **error);

/* The string in `connection` that the preset's `broker` names under `which`. NULL, with an error,
 * unless it could be a token. */
json_t *login_token(const json_t *connection, const json_t *broker, const char *which,
                    GError **error);

/* The body of an OAuth refresh. */
char *login_refresh_request(const json_t *connection, const json_t *broker, GError **error);

/* Takes the new tokens from an answer: {"status", "problem"} and the members of RFC 6749 section
 * 5.1. The connection may have changed even if it fails. The error's code is ERROR_DENIED if trying
 * again cannot help. */
bool login_take_refresh(json_t *connection, const json_t *broker, const json_t *answer,
                        GError **error);

bool login_could_be_token(const char *text);

/* Of a brokered one's access token, in seconds since the epoch; 0 if that is not known. */
gint64 login_expiry(const json_t *connection, const char *access_token);

bool login_has_expired(gint64 expiry, gint64 margin_seconds);
