/* Finds the runs that hold an agent's conversation. A follow-up has a copy of the earlier run's
 * conversations, so the newest run that has one has it at its longest. */
#pragma once

#include "model/record.h"

enum {
    CONVERSATION_SEARCH_BYTES_MAX = 1 << 30
};

typedef struct {
    const char *dir; /* in the repository of the runs; NULL for runs with no repository */
    const json_t
        *preset; /* the `spec` of the agent's Preset; NULL for what `postern resume` takes */
    /* A conversation's id or title, or NULL for any. It is looked for in the names of the history's
     * files, and failing that in their content, of which CONVERSATION_SEARCH_BYTES_MAX are read. */
    const char *session;
    guint count_max;
} ConversationQuery;

/* Returns an array of Record, newest first. A run that a listed run continues is left out. Unless
 * a `session` is asked for, runs in which the agent never got an answer come last. */
GPtrArray *conversation_search(const char *state, const ConversationQuery *query);
