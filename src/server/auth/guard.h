/* Who is calling, and whether they may: every route passes both, by its x-action. */
#pragma once

#include "server/http/call.h"

/* Ahead of the body, so that a stranger's is not kept. */
bool guard_authenticate(Call *call, GError **error);

/* After a body, which may have been held back while the token or its member's rights ended. */
bool guard_confirm(Call *call, GError **error);

/* Finds what the path names, and then checks the action. So what one may not read gives the same
 * 404 as what does not exist, and 403 is only for what one can see. */
bool guard_authorize(Call *call, GError **error);

/* A run in the actor's sight, or NULL. */
json_t *guard_find_run(Db *db, const Actor *actor, const char *id);

/* What lets a run read its project's history, for as long as this lease lasts. */
char *guard_sign_scope(const Server *server, const json_t *run);
