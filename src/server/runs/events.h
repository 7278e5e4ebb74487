/* What happens in a run, in order. The run's row must be locked, and is kept up to date. */
#pragma once

#include "server/db/db.h"

enum {
    EVENTS_BYTES_MAX = 64 << 20 /* of what a worker reports for one run */
};

/* The types stdout and stderr have bytes, notice has text, and network has lines of JSON. `command`
 * is a thread's, or 0. */
void events_add_reported(Db *db, json_t *run, const char *type, json_int_t command, Span data);

/* Ahead of a thread's next command. */
void events_make_room(Db *db, json_t *run);

/* The types status, command, message and approval. Takes `value`. */
void events_add(Db *db, json_t *run, const char *type, json_t *value);

/* To its conversation too. */
void events_add_message(Db *db, json_t *run, const char *role, const char *text);
