/* What lets a token's holder into one preview. A pass is worth no more than its token is at the
 * moment: its member must still be able to read the thread.
 *
 * The dashboard gets a ticket, which the preview's origin changes once for a cookie. An integration
 * gets a gateway credential. */
#pragma once

#include "server/auth/actor.h"

typedef enum {
    PASS_TICKET,
    PASS_COOKIE,
    PASS_GATEWAY,
} PassKind;

/* Returns its "secret" and when it "expires". `token` is an id, and `path` may be NULL. */
json_t *pass_make(Db *db, PassKind kind, const char *preview, const char *token, const char *path);

/* Sets the actor, and returns the "path", the preview's "port" and "used", "now", and the "run";
 * or NULL. `secret` may be NULL. A ticket is spent. */
json_t *pass_check(Db *db, PassKind kind, const char *preview, const char *secret, Actor *actor);
