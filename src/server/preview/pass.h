/* Passes: short-lived secrets that let the holder of an API token into one preview, which is a
 * web application inside a thread. The API token itself is never sent to the preview's origin. A
 * pass is valid only while its token is, and while that token's member may still read the
 * thread. */
#pragma once

#include "server/auth/actor.h"

typedef enum {
    PASS_TICKET,  /* given to the dashboard; works once, and is exchanged for a cookie */
    PASS_COOKIE,  /* the browser's cookie on the preview's origin */
    PASS_GATEWAY, /* sent in a header by an integration: another site that shows the preview */
} PassKind;

/* Creates a pass, and returns {"secret", "expires"}, which `db` owns. `preview` and `token` are
 * ids. `path` is the page to open first, or NULL. */
json_t *pass_make(Db *db, PassKind kind, const char *preview, const char *token, const char *path);

/* Checks the `secret` that a client sent, which may be NULL. If it is a valid pass of this kind
 * for `preview`, loads its member into `actor` and returns an object with: the "path" to open
 * first, the preview's "port", when it was last "used", the time "now", and the thread's row as
 * "run". Otherwise returns NULL. Checking a ticket uses it up. */
json_t *pass_check(Db *db, PassKind kind, const char *preview, const char *secret, Actor *actor);
