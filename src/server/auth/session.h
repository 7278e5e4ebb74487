/* A browser's session: a token that is in a cookie, and that only the dashboard's pages can use. */
#pragma once

#include "server/http/call.h"

/* Every cookie of Postern's begins so. The prefix keeps a sibling domain from setting one. */
#define SESSION_COOKIE "__Host-postern"

/* What is stored of the call's cookie, which no bearer's hash equals; NULL if it has none. */
char *session_hash(const Call *call);

/* Whether the dashboard itself made the request. */
bool session_check_origin(const Call *call, GError **error);

/* Sets the cookie. `parent` is an actor's row, whose token's limits it takes; or NULL. */
void session_begin(Call *call, const char *member, const json_t *parent);

void session_end(Call *call);

/* Call it before a member's GitHub id changes: it ends the sessions that another id began. */
void session_keep_github(Db *db, const char *member, json_int_t account);
