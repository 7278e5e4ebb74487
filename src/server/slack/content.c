#include "server/slack/content.h"

#include "server/slack/markup.h"

enum {
    SECTION_BYTES_MAX = 2900, /* Slack allows 3,000 characters */
    ANSWER_BYTES_MAX = 10000,
};

static void add_section(json_t *content, Span escaped, bool is_markup)
{
    /* Without "verbatim", Slack would make a mention of a bare @here. */
    if (escaped.len > 0)
        json_array_append_new(json_object_get(content, "blocks"),
                              json_pack("{s:s, s:{s:s, s:s%, s:b}}", "type", "section", "text",
                                        "type", is_markup ? "mrkdwn" : "plain_text", "text",
                                        escaped.data, escaped.len, is_markup ? "verbatim" : "emoji",
                                        is_markup));
}

static void add_quoted(json_t *content, const char *text)
{
    const char *earlier = json_get_string(content, SLACK_QUOTED);
    g_autofree char *all = g_strjoin("\n\n", text, earlier, NULL);
    if (text && *text)
        json_object_set_new(content, SLACK_QUOTED, json_text(all));
}

/* With no formatting, which could hide some of it. False if only its start fits. */
static bool add_plain(json_t *content, const char *text)
{
    g_autofree char *escaped = slack_escape(text ?: "", TEXT_LINES);
    size_t len = slack_cut_before(escaped, SECTION_BYTES_MAX);
    add_section(content, (Span){escaped, len}, false);
    add_quoted(content, text);
    return !escaped[len];
}

json_t *slack_content(const char *line, const char *detail)
{
    json_t *content = json_pack("{s:s, s:[]}", "text", line, "blocks");
    add_section(content, span_of(line), true);
    add_plain(content, detail);
    return content;
}

/* At the end of a line, if there is one in its second half. */
static size_t section_length(const char *escaped)
{
    size_t len = slack_cut_before(escaped, SECTION_BYTES_MAX);
    const char *newline = escaped[len] ? memrchr(escaped + len / 2, '\n', len - len / 2) : NULL;
    return newline ? (size_t)(newline - escaped) + 1 : len;
}

json_t *slack_content_of_answer(const char *answer)
{
    json_t *content = json_pack("{s:s, s:[]}", "text", "The agent has answered.", "blocks");
    g_autofree char *escaped = slack_escape(answer, TEXT_LINES);
    const char *rest = escaped;
    add_quoted(content, answer);
    if (strlen(escaped) > ANSWER_BYTES_MAX) {
        add_section(content, span_of("_This is the end of a longer answer._"), true);
        rest += slack_cut_before(escaped, strlen(escaped) - ANSWER_BYTES_MAX);
    }
    for (size_t len; (len = section_length(rest)) > 0; rest += len)
        add_section(content, (Span){rest, len}, true);
    return content;
}

static char *describe_outcome(const json_t *approval)
{
    const char *by = json_get_string(approval, "decided_by");
    bool is_approved = json_member_is(approval, "outcome", "approved");
    if (!json_object_get(approval, "outcome"))
        return g_strdup("This waits for an approval:");
    if (json_member_is(approval, "outcome", "expired"))
        return g_strdup("Nobody decided this in time:");
    if (!is_approved && !json_member_is(approval, "outcome", "denied"))
        return g_strdup("This no longer waits for an approval:");
    g_autofree char *name = slack_escape(by ?: "the worker", TEXT_ONE_LINE);
    return g_strdup_printf("%s by %s:", is_approved ? "Approved" : "Denied", name);
}

json_t *slack_content_of_approval(const json_t *approval)
{
    const json_t *request = json_object_get(approval, "request");
    const char *input = json_get_text(request, "input");
    g_autofree char *line = describe_outcome(approval);
    json_t *content = slack_content(line, NULL);
    bool is_whole = add_plain(content, json_get_string(request, "what"));
    if (!add_plain(content, input) || !is_whole ||
        json_get_integer(request, "bytes") > (json_int_t)strlen(input))
        add_section(content, span_of("_Only the start of the request is shown._"), true);
    if (!json_object_get(approval, "outcome")) {
        slack_add_button(content, SLACK_APPROVE, json_get_string(approval, "id"));
        slack_add_button(content, SLACK_DENY, json_get_string(approval, "id"));
    }
    return content;
}

static json_t *plain(const char *text)
{
    return json_pack("{s:s, s:s}", "type", "plain_text", "text", text);
}

static json_t *buttons_of(const json_t *content)
{
    const json_t *blocks = json_object_get(content, "blocks");
    return json_object_get(json_array_get(blocks, json_array_size(blocks) - 1), "elements");
}

void slack_add_button(json_t *content, const char *action, const char *value)
{
    if (!buttons_of(content))
        json_array_append_new(json_object_get(content, "blocks"),
                              json_pack("{s:s, s:[]}", "type", "actions", "elements"));
    g_autofree char *label = g_strdup_printf("%c%s", g_ascii_toupper(*action), action + 1);
    json_t *button = json_pack("{s:s, s:o, s:s, s:s}", "type", "button", "text", plain(label),
                               "action_id", action, "value", value);
    if (g_str_equal(action, SLACK_STOP))
        json_object_set_new(
            button, "confirm",
            json_pack("{s:o, s:o, s:o, s:o}", "title", plain("Stop this thread?"), "text",
                      plain("The thread cannot be continued afterwards. Its change is kept."),
                      "confirm", plain("Stop"), "deny", plain("Cancel")));
    json_array_append_new(buttons_of(content), button);
}

void slack_remove_buttons(json_t *content)
{
    json_t *blocks = json_object_get(content, "blocks");
    if (buttons_of(content))
        json_array_remove(blocks, json_array_size(blocks) - 1);
}

/* Nobody should approve what they are not shown. */
json_t *slack_content_withheld(const json_t *content, const char *why)
{
    json_t *bare = slack_content(json_get_string(content, "text"), NULL);
    g_autofree char *note = g_strdup_printf("_%s, so it is not shown here._", why);
    add_section(bare, span_of(note), true);
    const json_t *buttons = buttons_of(content);
    for (size_t i = 0; i < json_array_size(buttons); i++) {
        const json_t *button = json_array_get(buttons, i);
        if (!json_member_is(button, "action_id", SLACK_APPROVE))
            slack_add_button(bare, json_get_string(button, "action_id"),
                             json_get_string(button, "value"));
    }
    return bare;
}
