/* A run's conversation, which events_add_message() adds to. */
#pragma once

#include "server/db/db.h"

/* {"items", "next"}, oldest first. `after` is an earlier page's "next", or NULL. */
json_t *messages_page(Db *db, const char *run, const char *after);

/* In a thread's request: how many of its first messages were held elsewhere. */
#define MESSAGES_PAST "past_messages"

enum {
    MESSAGES_HISTORY_CHARS_MAX = 200000 /* no message is longer, so the newest always fits */
};

/* Gives a new thread such messages, as in NewThread. They make no events. */
void messages_import(Db *db, const char *run, const json_t *messages);

/* `text` for an agent that has not seen the thread's `past` first messages: the newest of those
 * come before it. *left_out counts the others. */
char *messages_with_history(Db *db, const char *run, json_int_t past, const char *text,
                            json_int_t *left_out);
