/* Reads Claude Code's transcripts; see transcript.h. The entries form a tree, since a rewind starts
 * a new branch, and the conversation is the path from the root to the newest entry. Most entries of
 * the type "user" were not typed by the user: they carry the results of tools, and text that the
 * program adds. */
#include "handoff/transcript.h"

#define REMINDER "<system-reminder>"
#define REMINDER_END "</system-reminder>"

typedef struct {
    char *parent;
    Speaker speaker;
    char *text; /* or NULL */
    bool is_visited;
} Node;

static void node_free(void *data)
{
    Node *node = data;
    g_free(node->parent);
    g_free(node->text);
    g_free(node);
}

static bool has_flag(const json_t *entry, const char *name)
{
    const json_t *value = json_object_get(entry, name);
    return value && !json_is_false(value) && !json_is_null(value);
}

static bool read_head(const json_t *entry, TranscriptHead *head)
{
    if (!json_get_string(entry, "uuid") || !json_get_string(entry, "sessionId") ||
        !json_get_string(entry, "cwd"))
        return false;
    head->session = g_strdup(json_get_string(entry, "sessionId"));
    head->cwd = g_strdup(json_get_string(entry, "cwd"));
    head->is_subagent = has_flag(entry, "isSidechain");
    return true;
}

/* Earlier versions do not say where a message came from. */
static bool is_from_person(const json_t *holder)
{
    return (!has_flag(holder, "origin") ||
            json_member_is(json_object_get(holder, "origin"), "kind", "human")) &&
           (!has_flag(holder, "turnOrigin") || json_member_is(holder, "turnOrigin", "human") ||
            json_member_is(holder, "turnOrigin", "sdk")) &&
           !json_member_is(holder, "promptSource", "system") &&
           !json_member_is(holder, "rowSource", "harness") && !has_flag(holder, "isMeta") &&
           !has_flag(holder, "toolUseResult") && !has_flag(holder, "sourceToolUseID");
}

static bool is_from_model(const json_t *entry)
{
    return (!has_flag(entry, "madeBy") || json_member_is(entry, "madeBy", "model")) &&
           !json_member_is(json_object_get(entry, "message"), "model", "<synthetic>") &&
           !has_flag(entry, "isApiErrorMessage") && !has_flag(entry, "isMeta");
}

/* The program's own tags have a hyphen or an underscore, unlike those of HTML. */
static bool starts_with_own_tag(const char *text)
{
    if (*text != '<' || g_str_has_prefix(text, "<pasted_content "))
        return false;
    size_t letters = strspn(text + 1, G_CSET_a_2_z);
    return letters > 0 && (text[1 + letters] == '-' || text[1 + letters] == '_');
}

static void append_between(GString *out, const char *text, const char *start, const char *end)
{
    const char *from = strstr(text, start), *to = from ? strstr(from + strlen(start), end) : NULL;
    if (to)
        g_string_append_len(out, from + strlen(start), to - from - (gssize)strlen(start));
}

/* A reminder may quote a file that has the closing tag, so all up to the last one goes. */
static char *without_reminders(const char *text)
{
    const char *start = strstr(text, REMINDER),
               *end = start ? g_strrstr(start, REMINDER_END) : NULL;
    g_autofree char *before = g_strndup(text, end ? (size_t)(start - text) : strlen(text));
    return g_strconcat(before, end ? end + strlen(REMINDER_END) : "", NULL);
}

static void append_typed(GString *out, const char *text)
{
    g_autofree char *rest = without_reminders(text);
    const char *start = rest + strspn(rest, " \t\r\n");
    /* A slash command that prompts the model starts with this tag. Its expansion is another
     * entry. */
    if (g_str_has_prefix(start, "<command-message>")) {
        append_between(out, start, "<command-name>", "</command-name>");
        append_between(g_string_append_c(out, ' '), start, "<command-args>", "</command-args>");
    } else if (!starts_with_own_tag(start) && !g_str_has_prefix(start, "[Request interrupted")) {
        g_string_append(out, rest);
    }
}

static void append_said(GString *out, Speaker speaker, const char *text)
{
    if (out->len > 0)
        g_string_append(out, "\n\n");
    if (speaker == SPEAKER_USER)
        append_typed(out, text);
    else
        g_string_append(out, text);
}

/* NULL for a tool's result, even if text comes with it. */
static char *read_content(JsonLines *lines, Speaker speaker, const json_t *content)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (json_is_string(content))
        append_said(text, speaker, json_string_value(content));
    else if (!json_is_array(content))
        json_lines_refuse(lines, "has a message of an unknown form");
    for (size_t i = 0; i < json_array_size(content); i++) {
        const json_t *block = json_array_get(content, i);
        if (json_member_is(block, "type", "tool_result"))
            return NULL;
        if (!json_member_is(block, "type", "text"))
            continue;
        if (json_get_string(block, "text"))
            append_said(text, speaker, json_get_string(block, "text"));
        else
            json_lines_refuse(lines, "has a message of an unknown form");
    }
    return g_strdup(text->str);
}

static Node *read_node(JsonLines *lines)
{
    const json_t *entry = lines->entry, *attachment = json_object_get(entry, "attachment"),
                 *content = json_object_get(json_object_get(entry, "message"), "content");
    Node *node = g_new0(Node, 1);
    /* A compaction starts a new root, whose "logicalParentUuid" names the entry before it. */
    node->parent = g_strdup(json_get_string(entry, "parentUuid")
                                ?: json_get_string(entry, "logicalParentUuid"));
    node->speaker = json_member_is(entry, "type", "assistant") ? SPEAKER_ASSISTANT : SPEAKER_USER;
    if (has_flag(entry, "isSidechain") || has_flag(entry, "isCompactSummary") ||
        has_flag(entry, "isVisibleInTranscriptOnly"))
        return node;
    if (node->speaker == SPEAKER_ASSISTANT
            ? is_from_model(entry)
            : json_member_is(entry, "type", "user") && is_from_person(entry))
        node->text = read_content(lines, node->speaker, content);
    /* A message that the user typed while the assistant was working. */
    else if (json_member_is(attachment, "type", "queued_command") &&
             json_member_is(attachment, "commandMode", "prompt") && is_from_person(attachment))
        node->text = read_content(lines, SPEAKER_USER, json_object_get(attachment, "prompt"));
    return node;
}

static int compare_ids(const void *a, const void *b, void *data G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

/* Returns the last node of the branch that is in use, or NULL. */
static Node *read_tree(JsonLines *lines, GTree *nodes)
{
    Node *leaf = NULL;
    while (json_lines_next(lines)) {
        const json_t *entry = lines->entry;
        const char *id = json_get_string(entry, "uuid");
        if (json_member_is(entry, "type", "last-prompt") && has_flag(entry, "explicit")) {
            const char *named = json_get_string(entry, "leafUuid");
            leaf = named ? g_tree_lookup(nodes, named) ?: leaf : NULL;
        } else if (id && json_object_get(entry, "parentUuid")) {
            /* An entry that is written again keeps its first place. */
            if (g_tree_lookup(nodes, id))
                continue;
            Node *node = read_node(lines);
            g_tree_insert(nodes, g_strdup(id), node);
            leaf = has_flag(entry, "isSidechain") ? leaf : node;
        } else if (json_member_is(entry, "type", "user") ||
                   json_member_is(entry, "type", "assistant")) {
            json_lines_refuse(lines, "has a message with no place in the conversation");
        }
    }
    return leaf;
}

/* The fork of a compacted session has a root that names a later entry, so the walk to the root must
 * stop at a node that it has visited. */
static bool read_conversation(JsonLines *lines, GPtrArray *conversation)
{
    g_autoptr(GTree) nodes = g_tree_new_full(compare_ids, NULL, g_free, node_free);
    g_autoptr(GPtrArray) path_to_root = g_ptr_array_new();
    bool has_start = true;
    for (Node *node = read_tree(lines, nodes); node && !node->is_visited;
         node = node->parent ? g_tree_lookup(nodes, node->parent) : NULL) {
        node->is_visited = true;
        has_start = !node->parent;
        g_ptr_array_add(path_to_root, node);
    }
    for (guint i = path_to_root->len; i-- > 0;) {
        const Node *node = path_to_root->pdata[i];
        conversation_add(conversation, node->speaker, node->text ?: "");
    }
    return has_start;
}

const TranscriptFormat transcript_claude = {"claude",  "Claude Code",    "CLAUDE_CONFIG_DIR",
                                            ".claude", "projects",       1,
                                            read_head, read_conversation};
