/* What a person and an assistant said to each other, oldest first. No I/O. */
#pragma once

#include "base/json.h"

/* NewThread in openapi.yaml has the first two. The last leaves room for the rest of a request. */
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

/* An array of Message. */
GPtrArray *conversation_new(void);

/* Blank text adds nothing. What the assistant says between two of the user's messages is one. */
void conversation_add(GPtrArray *conversation, Speaker speaker, const char *text);

/* "user" or "assistant". */
const char *message_role(const Message *message);

/* The newest messages that are within the limits, as [{"role", "text"}]. One that is too long
 * loses its middle, and is counted in *shortened. */
json_t *conversation_fit(const GPtrArray *conversation, unsigned *shortened);
