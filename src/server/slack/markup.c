#include "server/slack/markup.h"

enum {
    ID_BYTES_MAX = 31,
    URL_BYTES_MAX = 1000,
};

static const struct {
    char plain;
    const char *escaped;
} entities[] = {{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}};

char *slack_escape(const char *text, TextShape shape)
{
    g_autofree char *safe = text_safe(text, shape);
    GString *out = g_string_new(NULL);
    for (const char *at = safe; *at; at++) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(entities) && entities[i].plain != *at)
            i++;
        if (i < G_N_ELEMENTS(entities))
            g_string_append(out, entities[i].escaped);
        else
            g_string_append_c(out, *at);
    }
    return g_string_free(out, FALSE);
}

size_t slack_cut_before(const char *escaped, size_t at)
{
    at = strnlen(escaped, at);
    while (at > 0 && ((guchar)escaped[at] & 0xc0) == 0x80)
        at--;
    for (size_t back = 1; back < strlen("&amp;") && back <= at && escaped[at - back] != ';'; back++)
        if (escaped[at - back] == '&')
            return at - back;
    return at;
}

static void append_decoded(GString *out, Span text)
{
    while (text.len > 0) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(entities) && !span_starts_with(text, entities[i].escaped))
            i++;
        bool is_entity = i < G_N_ELEMENTS(entities);
        g_string_append_c(out, is_entity ? entities[i].plain : *text.data);
        text = span_skip(text, is_entity ? strlen(entities[i].escaped) : 1);
    }
}

/* Slack makes a link of whatever looks like a host, such as setup.py, and labels it so. */
static bool is_own_label(Span url, Span label)
{
    g_autofree char *typed = span_dup(label);
    for (const char *const *scheme = (const char *const[]){"", "http://", "mailto:", "tel:", NULL};
         *scheme; scheme++)
        if (span_starts_with(url, *scheme) && span_is(span_skip(url, strlen(*scheme)), typed))
            return true;
    return false;
}

/* What stood between < and >: a target, and perhaps a | and a label. */
static void append_token(GString *out, Span label, const char *bot)
{
    Span target = {0};
    if (!span_take(&label, '|', &target) || target.len == 0)
        return;
    char sigil = *target.data;
    Span name = span_skip(target, 1);
    if (sigil == '@' && span_is(name, bot))
        return;
    if (sigil == '@' || sigil == '#' || sigil == '!') {
        if (sigil != '!' || label.len == 0)
            g_string_append_c(out, sigil == '#' ? '#' : '@');
        append_decoded(out, label.len > 0 ? label : name);
        return;
    }
    append_decoded(out, label.len > 0 ? label : target);
    if (label.len > 0 && !is_own_label(target, label)) {
        g_string_append(out, " (");
        append_decoded(out, target);
        g_string_append_c(out, ')');
    }
}

char *slack_unescape(const char *text, const char *bot)
{
    GString *out = g_string_new(NULL);
    for (const char *open, *close; (open = strchr(text, '<')) && (close = strchr(open, '>'));
         text = close + 1) {
        append_decoded(out, (Span){text, (size_t)(open - text)});
        append_token(out, (Span){open + 1, (size_t)(close - open - 1)}, bot);
    }
    append_decoded(out, span_of(text));
    return g_strstrip(g_string_free(out, FALSE));
}

bool slack_mentions(const char *text, const char *user)
{
    g_autofree char *bare = g_strconcat("<@", user, ">", NULL),
                    *labelled = g_strconcat("<@", user, "|", NULL);
    return strstr(text, bare) || strstr(text, labelled);
}

static bool is_made_of(const char *text, const char *letters, size_t bytes_max)
{
    return text && *text && strlen(text) <= bytes_max && !text[strspn(text, letters)];
}

bool slack_is_url(const char *text)
{
    return is_made_of(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-._~:/#%[]", URL_BYTES_MAX) &&
           (g_str_has_prefix(text, "https://") || g_str_has_prefix(text, "http://"));
}

bool slack_is_id(const char *text)
{
    return is_made_of(text, G_CSET_A_2_Z G_CSET_DIGITS, ID_BYTES_MAX);
}

bool slack_is_ts(const char *text)
{
    return is_made_of(text, G_CSET_DIGITS ".", ID_BYTES_MAX);
}
