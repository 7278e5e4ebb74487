/* Reads Codex's transcripts; see transcript.h. They have each message twice: as an item for the
 * model, mixed with injected context that has the same roles, and as an event for the screen. Only
 * the events are read. */
#include "handoff/transcript.h"

/* A count that no transcript reaches, and that a double holds exactly. */
#define COUNT_MAX 1e12

/* 0 unless it is a count. */
static size_t count_of(const json_t *holder, const char *name)
{
    double value = json_number_value(json_object_get(holder, name));
    return value > 0 && value < COUNT_MAX ? (size_t)value : 0;
}

static bool read_head(const json_t *entry, TranscriptHead *head)
{
    const json_t *meta = json_object_get(entry, "payload"),
                 *base = json_object_get(meta, "history_base");
    if (!json_member_is(entry, "type", "session_meta") || !json_get_string(meta, "id") ||
        !json_get_string(meta, "cwd"))
        return false;
    head->session = g_strdup(json_get_string(meta, "id"));
    head->cwd = g_strdup(json_get_string(meta, "cwd"));
    head->is_subagent =
        json_object_get(json_object_get(meta, "source"), "subagent") ||
        (json_get_string(meta, "thread_source") && !json_member_is(meta, "thread_source", "user"));
    if (base && !json_is_null(base))
        head->base = g_strdup(json_get_text(base, "thread_id"));
    head->base_bytes = count_of(base, "end_byte_offset");
    return true;
}

/* An editor puts its context before the request, and `codex exec` puts its input after it. */
static void add_typed(GPtrArray *conversation, const char *text)
{
    static const char *const headings[] = {"## My request for Codex:", "\n## My request:"};
    const char *input = strstr(text, "\n\n<stdin>\n");
    g_autofree char *typed = g_strndup(text, input ? (size_t)(input - text) : strlen(text));
    const char *request = typed;
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++) {
        const char *heading = g_strrstr(request, headings[i]);
        if (heading)
            request = heading + strlen(headings[i]);
    }
    /* A turn with no words still counts when turns are rolled back. */
    conversation_add(conversation, SPEAKER_USER,
                     request[strspn(request, " \t\r\n\f\v")] ? request : "[no text]");
}

static void add(JsonLines *lines, GPtrArray *conversation, Speaker speaker, const char *text)
{
    if (!text)
        json_lines_refuse(lines, "has a message of an unknown form");
    else if (speaker == SPEAKER_USER)
        add_typed(conversation, text);
    else
        conversation_add(conversation, speaker, text);
}

/* NULL if it has an unknown form. */
static char *join_text(const json_t *content)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(content); i++) {
        const json_t *part = json_array_get(content, i);
        if (!span_is_caseless(span_of(json_get_text(part, "type")), "text"))
            continue;
        if (!json_get_string(part, "text"))
            return NULL;
        g_string_append(text, json_get_string(part, "text"));
    }
    return json_is_array(content) ? g_strdup(text->str) : NULL;
}

static void take_item(JsonLines *lines, GPtrArray *conversation, const json_t *item)
{
    bool is_users = json_member_is(item, "type", "UserMessage");
    if (!is_users && !json_member_is(item, "type", "AgentMessage"))
        return;
    g_autofree char *text = join_text(json_object_get(item, "content"));
    add(lines, conversation, is_users ? SPEAKER_USER : SPEAKER_ASSISTANT, text);
}

static void roll_back(GPtrArray *conversation, size_t turns)
{
    while (turns > 0 && conversation->len > 0) {
        const Message *last = conversation->pdata[conversation->len - 1];
        turns -= last->speaker == SPEAKER_USER;
        g_ptr_array_remove_index(conversation, conversation->len - 1);
    }
}

static bool read_conversation(JsonLines *lines, GPtrArray *conversation)
{
    /* A fork may have its parent's entries copied in. A Codex thread with no "session_meta" here
     * belongs to a sub-agent. */
    g_autoptr(json_t) threads = json_object();
    bool has_items = false;
    while (json_lines_next(lines)) {
        const json_t *payload = json_object_get(lines->entry, "payload");
        if (json_member_is(lines->entry, "type", "session_meta")) {
            json_object_set_new(threads, json_get_text(payload, "id"), json_true());
            has_items |= json_member_is(payload, "history_mode", "paginated");
        }
        if (!json_member_is(lines->entry, "type", "event_msg"))
            continue;
        if (json_member_is(payload, "type", "thread_rolled_back")) {
            if (!json_is_number(json_object_get(payload, "num_turns")))
                json_lines_refuse(lines, "has a rewind of an unknown form");
            roll_back(conversation, count_of(payload, "num_turns"));
        } else if (has_items) {
            if (json_member_is(payload, "type", "item_completed") &&
                json_object_get(threads, json_get_text(payload, "thread_id")))
                take_item(lines, conversation, json_object_get(payload, "item"));
        } else if (json_member_is(payload, "type", "user_message")) {
            add(lines, conversation, SPEAKER_USER, json_get_string(payload, "message"));
        } else if (json_member_is(payload, "type", "agent_message")) {
            add(lines, conversation, SPEAKER_ASSISTANT, json_get_string(payload, "message"));
        }
    }
    return true;
}

const TranscriptFormat transcript_codex = {"codex",    "Codex", "CODEX_HOME", ".codex",
                                           "sessions", 3,       read_head,    read_conversation};
