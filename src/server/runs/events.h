/* Appends to a run's event log in the database: its output, its network decisions and its
 * changes of status, in order. API clients stream the log while the run goes on
 * (server/api/events.h).
 *
 * In every function, `run` is the run's row, which the caller must have locked with
 * queue_lock(). The function updates the row's counts of events. */
#pragma once

#include "server/db/db.h"

enum {
    EVENTS_BYTES_MAX = 64 << 20 /* how much of a worker's output is kept for one run */
};

/* Adds an event whose `data` is untrusted and counts towards the size limit. Past the limit, the
 * event is dropped. `type` is "stdout" or "stderr" for raw bytes, "notice" for a message from
 * Postern, or "network" for lines of JSON. `command` is the number of the thread's command that
 * caused the event, or 0. */
void events_add_reported(Db *db, json_t *run, const char *type, json_int_t command, Span data);

/* Deletes the stored stdout and stderr of a thread if its log is at least half full. Call it
 * before the thread's next command starts. */
void events_make_room(Db *db, json_t *run);

/* Adds an event of the server's own, which is never dropped. `type` is "status", "command",
 * "message", "approval" or "artifact". Takes over the reference to `value`. */
void events_add(Db *db, json_t *run, const char *type, json_t *value);

/* Adds a message to the run's conversation (messages.h), and an event that announces it. `role`
 * is "user" or "assistant". */
void events_add_message(Db *db, json_t *run, const char *role, const char *text);
