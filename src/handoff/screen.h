/* Has postern-scan search a conversation for secrets. */
#pragma once

#include "handoff/conversation.h"

typedef struct {
    guint message; /* its index */
    size_t line;   /* within it */
    char *what;    /* such as "a GitHub token"; never the secret */
} Leak;

/* An array of Leak, in order. `token` is the server's, which is looked for as well; or NULL. A scan
 * that could not finish, or that has too many findings to list, is an error. */
GArray *screen_conversation(const GPtrArray *conversation, const char *token, GError **error);
