#include "handoff/conversation.h"

#define GAP "\n[the middle of this message is left out]\n"

static void message_free(void *data)
{
    Message *message = data;
    g_string_free(message->text, TRUE);
    g_free(message);
}

GPtrArray *conversation_new(void)
{
    return g_ptr_array_new_with_free_func(message_free);
}

void conversation_add(GPtrArray *conversation, Speaker speaker, const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text + strspn(text, "\r\n")));
    if (!*trimmed)
        return;
    Message *last = conversation->len ? conversation->pdata[conversation->len - 1] : NULL;
    if (last && last->speaker == SPEAKER_ASSISTANT && speaker == SPEAKER_ASSISTANT) {
        g_string_append(g_string_append(last->text, "\n\n"), trimmed);
        return;
    }
    Message *message = g_new(Message, 1);
    *message = (Message){speaker, g_string_new(trimmed)};
    g_ptr_array_add(conversation, message);
}

const char *message_role(const Message *message)
{
    return message->speaker == SPEAKER_USER ? "user" : "assistant";
}

/* NULL if it is short enough. */
static char *shorten(const char *text)
{
    glong length = g_utf8_strlen(text, -1);
    if (length <= CONVERSATION_MESSAGE_CHARS_MAX)
        return NULL;
    glong half = (CONVERSATION_MESSAGE_CHARS_MAX - (glong)strlen(GAP)) / 2;
    g_autofree char *start = g_utf8_substring(text, 0, half);
    return g_strconcat(start, GAP, g_utf8_offset_to_pointer(text, length - half), NULL);
}

json_t *conversation_fit(const GPtrArray *conversation, unsigned *shortened)
{
    json_t *kept = json_array();
    size_t bytes = 0;
    *shortened = 0;
    for (guint i = conversation->len;
         i-- > 0 && json_array_size(kept) < CONVERSATION_MESSAGES_MAX;) {
        const Message *message = conversation->pdata[i];
        g_autofree char *shorter = shorten(message->text->str);
        g_autoptr(json_t) entry = json_pack("{s:s, s:s}", "role", message_role(message), "text",
                                            shorter ?: message->text->str);
        bytes += json_dumpb(entry, NULL, 0, JSON_COMPACT) + strlen(",");
        if (bytes > CONVERSATION_JSON_BYTES_MAX)
            break;
        json_array_insert(kept, 0, entry);
        *shortened += shorter != NULL;
    }
    return kept;
}
