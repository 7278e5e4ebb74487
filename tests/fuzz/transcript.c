#include "handoff/transcript.h"

#include "fuzz.h"

#define HIDDEN "\"HIDDEN\""

/* Records that hold nothing that anyone said. */
static const char unsaid[] =
    "\n{\"type\":\"user\",\"uuid\":\"late\",\"parentUuid\":\"a\",\"message\":{\"content\":"
    "[{\"type\":\"tool_result\"},{\"type\":\"text\",\"text\":" HIDDEN "}]}}"
    "\n{\"type\":\"response_item\",\"payload\":{\"type\":\"user_message\",\"message\":" HIDDEN
    "}}\n";

#define NODE(type, id, parent) \
    "{\"type\":\"" type "\",\"uuid\":\"" id "\",\"parentUuid\":" parent ","
#define EVENT(type) "{\"type\":\"event_msg\",\"payload\":{\"type\":\"" type "\","

/* Whole records, which are too long for a dictionary. Each has a %s for a value. */
static const char *const shapes[] = {
    NODE("user", "a", "null") "\"sessionId\":\"s\",\"cwd\":\"/\",\"message\":{\"content\":\"%s\"}}",
    NODE("assistant", "b",
         "\"a\"") "\"message\":{\"content\":[{\"type\":\"text\",\"text\":\"%s\"}]}}",
    NODE("user", "c", "\"%s\"") "\"message\":{\"content\":\"x\"}}",
    NODE("x", "d", "\"b\"") "\"attachment\":{\"type\":\"queued_command\","
                            "\"commandMode\":\"prompt\",\"prompt\":\"%s\"}}",
    "{\"type\":\"last-prompt\",\"explicit\":true,\"leafUuid\":\"%s\"}",
    "{\"type\":\"session_meta\",\"payload\":{\"id\":\"\",\"cwd\":\"/\",\"history_mode\":\"%s\"}}",
    EVENT("user_message") "\"message\":\"%s\"}}",
    EVENT("agent_message") "\"message\":\"%s\"}}",
    EVENT("thread_rolled_back") "\"num_turns\":%s}}",
    EVENT("item_completed") "\"item\":{\"type\":\"UserMessage\","
                            "\"content\":[{\"type\":\"text\",\"text\":\"%s\"}]}}}",
};

/* A line that starts with a digit becomes that shape, with the rest of the line as its value. */
static GString *expand(Span input)
{
    GString *text = g_string_new(NULL);
    for (Span line; span_take(&input, '\n', &line);) {
        bool is_shaped = line.len > 0 && g_ascii_isdigit(*line.data);
        const char *shape = is_shaped ? shapes[*line.data - '0'] : "%s", *hole = strchr(shape, '%');
        Span value = span_skip(line, is_shaped);
        g_string_append_len(text, shape, hole - shape);
        g_string_append_len(text, value.data, (gssize)value.len);
        g_string_append_c(g_string_append(text, hole + strlen("%s")), '\n');
    }
    return text;
}

static void check_messages(const GPtrArray *conversation, bool may_have_word)
{
    unsigned shortened = 0;
    g_autoptr(json_t) sent = conversation_fit(conversation, &shortened);
    g_assert_cmpuint(json_array_size(sent), ==, MIN(conversation->len, CONVERSATION_MESSAGES_MAX));
    for (guint i = 0; i < conversation->len; i++) {
        const GString *text = ((Message *)conversation->pdata[i])->text;
        g_assert_true(text->len > 0 && g_utf8_validate_len(text->str, text->len, NULL));
        g_assert_true(may_have_word || !strstr(text->str, "HIDDEN"));
    }
}

/* Whatever comes before them, those records add no text; and every message can be sent. */
void fuzz_one(Span input)
{
    g_autoptr(GString) text = expand(input);
    g_auto(TranscriptHead) head = {0};
    if (transcript_read_head(span_of_string(text), &head, NULL) && head.format)
        g_assert_true(head.session && head.cwd);
    bool may_have_word =
        memchr(text->str, 'H', text->len) || memmem(text->str, text->len, "\\u", 2);
    g_string_append(text, unsaid);
    for (const TranscriptFormat *const *format = transcript_formats; *format; format++) {
        g_autoptr(GPtrArray) conversation = conversation_new();
        bool lacks_start = false;
        (void)transcript_read(*format, span_of_string(text), conversation, &lacks_start, NULL);
        check_messages(conversation, may_have_word);
    }
}
