/* Messages for Slack. Each is stored as it is to be, in the transaction of its cause. Any server
 * then posts it, or updates what was posted. One whose reply is lost is sent again. Untrusted
 * text goes only if it passes the gate's check of text. */
#pragma once

#include "server/server.h"

/* Sets the one message about `subject` in a row of slack_threads. A thread's messages go in the
 * order in which they were first set. `state` is the caller's note, or NULL. Takes `content`. */
void slack_put(Server *server, Db *db, const json_t *thread, const char *subject, const char *state,
               json_t *content);

/* An ephemeral one, unless too many wait. `where` has the "workspace", the "place", the "user" and
 * perhaps a "thread_ts". Takes `content`. */
void slack_put_ephemeral(Server *server, Db *db, const json_t *where, json_t *content);

/* False if none is due. */
bool slack_send_next(Server *server, Db *db);
