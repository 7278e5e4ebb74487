/* Searches a conversation with a coding agent for secrets, before `postern handoff` sends it to a
 * server. The search itself is done by the confined helper postern-scan. */
#pragma once

#include "handoff/conversation.h"

/* One secret that was found. */
typedef struct {
    guint message; /* the index of the message in the conversation */
    size_t line;   /* the line in that message, from 1 */
    char *what;    /* a description, such as "a GitHub token"; never the secret itself */
} Leak;

/* Returns an array of Leak, ordered by message. `token` is the user's API token for the server,
 * which is searched for as well, or NULL. It is an error if the scan cannot finish, or finds too
 * many secrets to list. */
GArray *conversation_find_secrets(const GPtrArray *conversation, const char *token, GError **error);
