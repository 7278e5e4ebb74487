/* The queue of messages to Slack, in the database. A message's content is stored in the same
 * transaction as its cause. Any server then posts it, or edits the message that was posted
 * earlier. If Slack's reply is lost, the message is sent again. Untrusted text is sent only if
 * it passes the gate's scan for secrets.
 *
 * `content` comes from content.h, and each function takes over the reference. */
#pragma once

#include "server/server.h"

/* Sets the content of the one message about `subject`, such as "status", in the Slack thread
 * that `thread`, a row of slack_threads, stands for. A thread's messages are posted in the order
 * in which they were first set. `state` is a note that is stored for the caller, or NULL. */
void slack_put(Server *server, Db *db, const json_t *thread, const char *subject, const char *state,
               json_t *content);

/* Queues a message that only one user sees, unless too many such messages are waiting. `where`
 * has the team's id as "workspace", the Slack channel's id as "place", the Slack "user", and
 * optionally a "thread_ts". */
void slack_put_ephemeral(Server *server, Db *db, const json_t *where, json_t *content);

/* Sends one message that is due, and blocks until Slack answers. Returns false if none is due. */
bool slack_send_next(Server *server, Db *db);
