#include "server/slack/content.h"
#include "server/slack/form.h"
#include "server/slack/markup.h"

#include "fuzz.h"

enum {
    BLOCKS_MAX = 50,
    SECTION_CHARACTERS_MAX = 3000,
    LONG_BYTES = 12000, /* more than an answer shows */
};

static void check_inert(const char *text)
{
    g_assert_true(g_utf8_validate(text, -1, NULL));
    for (const char *at = text; (at = strpbrk(at, "&<>")); at++)
        g_assert_true(strncmp(at, "&amp;", 5) == 0 || strncmp(at, "&lt;", 4) == 0 ||
                      strncmp(at, "&gt;", 4) == 0);
}

static void check_content(const json_t *content)
{
    const json_t *blocks = json_object_get(content, "blocks");
    g_assert_cmpuint(json_array_size(blocks), <=, BLOCKS_MAX);
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        const char *text =
            json_get_string(json_object_get(json_array_get(blocks, i), "text"), "text");
        check_inert(text);
        g_assert_true(*text && g_utf8_strlen(text, -1) <= SECTION_CHARACTERS_MAX);
    }
}

/* Escaping loses nothing and leaves no markup, wherever it is cut to fit Slack's limits. */
void fuzz_one(Span input)
{
    json_decref(slack_read_form(input));
    g_autofree char *text = span_dup(input), *valid = g_utf8_make_valid(text, -1),
                    *words = slack_unescape(valid, "U0BOT");
    g_assert_true(g_utf8_validate(words, -1, NULL));

    g_autofree char *escaped = slack_escape(text, TEXT_LINES), *safe = text_safe(text, TEXT_LINES),
                    *back = slack_unescape(escaped, "U0BOT");
    check_inert(escaped);
    g_assert_cmpstr(back, ==, g_strstrip(safe));

    g_autoptr(GString) repeated = g_string_new(text);
    /* A long text is slow, so only some inputs become one. */
    while (input.len % 16 == 7 && repeated->len > 0 && repeated->len < LONG_BYTES)
        g_string_append(repeated, text);
    g_autoptr(json_t) answer = slack_content_of_answer(repeated->str),
                      detail = slack_content("A line.", repeated->str);
    check_content(answer);
    check_content(detail);
}
