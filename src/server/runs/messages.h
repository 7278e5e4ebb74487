/* Reads and imports a run's conversation: the messages between the user and the agent, in the
 * database. events_add_message() adds new messages. The text of a message is untrusted.
 *
 * In every function, `run` is the run's id. */
#pragma once

#include "server/db/db.h"

/* Returns one page of messages, oldest first, as {"items", "next"}. `after` is the "next" of the
 * previous page, or NULL for the first page. */
json_t *messages_page(Db *db, const char *run, const char *after);

/* A member of a thread's request: how many of the thread's first messages were imported from a
 * conversation that began on another machine. */
#define MESSAGES_PAST "past_messages"

enum {
    /* How much imported text an agent is given. No single message is longer, so the newest
     * always fits. */
    MESSAGES_HISTORY_CHARS_MAX = 200000
};

/* Stores a conversation from another machine as the first messages of a new thread. `messages`
 * is as in NewThread of openapi.yaml. No events are added. */
void messages_import(Db *db, const char *run, const json_t *messages);

/* Builds the input for an agent that has not seen the thread's `past` imported messages: as many
 * of the newest of them as fit, followed by the user's new message `text`. Sets *left_out to the
 * number that did not fit. */
char *messages_with_history(Db *db, const char *run, json_int_t past, const char *text,
                            json_int_t *left_out);
