/* Browser sessions for the dashboard. A session is an API token that is kept in a cookie, and
 * that is accepted only in requests from the dashboard's own pages. guard.c checks sessions, and
 * the sign-in handlers begin and end them. */
#pragma once

#include "server/http/call.h"

/* The name of the session cookie, and the start of the name of every other cookie of Postern's.
 * Browsers do not let a sibling domain set a cookie with the __Host- prefix. */
#define SESSION_COOKIE "__Host-postern"

/* Returns the hash under which the request's session is stored, or NULL if the request has no
 * session cookie. Sessions and API tokens are hashed differently, so the cookie's value is not
 * found if someone sends it as a bearer token. */
char *session_hash(const Call *call);

/* Refuses with 403 unless the request came from the dashboard itself. This prevents cross-site
 * request forgery. */
bool session_check_origin(const Call *call, GError **error);

/* Creates a session for the member whose id is `member`, and sets the cookie in the reply. If
 * the member signed in with a token, `parent` is that token's database row, and the session
 * inherits that token's grants and expiry. After a sign-in with GitHub, `parent` is NULL. */
void session_begin(Call *call, const char *member, const json_t *parent);

/* Deletes the request's session, and clears the cookie. */
void session_end(Call *call);

/* Call this before setting a member's GitHub id to `account`. If the id is changing, it ends the
 * sessions that were signed in with the old account. */
void session_end_if_account_changes(Db *db, const char *member, json_int_t account);
