/* The messages that a user and a coding agent exchanged, oldest first. `postern handoff` reads them
 * from the agent's transcript (see transcript.h), and sends them to a server, where a thread
 * continues the work. This module holds the messages and fits them to the server's limits. It does
 * no I/O. */
#pragma once

#include "base/json.h"

/* The first two limits are those of NewThread in data/openapi.yaml. The third leaves room for the
 * rest of the HTTP request. */
enum {
    CONVERSATION_MESSAGES_MAX = 2000,
    CONVERSATION_MESSAGE_CHARS_MAX = 200000,
    CONVERSATION_JSON_BYTES_MAX = 7 << 20,
};

typedef enum {
    SPEAKER_USER,
    SPEAKER_ASSISTANT,
} Speaker;

typedef struct {
    Speaker speaker;
    GString *text; /* UTF-8, with no NUL */
} Message;

/* Returns an empty conversation: an array that owns its Message members. */
GPtrArray *conversation_new(void);

/* Appends a message, unless `text` is blank. Consecutive messages from the assistant are joined
 * into one. */
void conversation_add(GPtrArray *conversation, Speaker speaker, const char *text);

/* Returns "user" or "assistant". */
const char *message_role(const Message *message);

/* Returns the newest messages that fit the limits above, as a JSON array of {"role", "text"}. A
 * message that is too long loses its middle, and *shortened is set to the number of those. */
json_t *conversation_fit(const GPtrArray *conversation, unsigned *shortened);
