#include "base/text.h"

enum {
    NEAREST_WORD_MAX = 64
};

bool text_is_control(gunichar c)
{
    return g_unichar_iscntrl(c) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069) ||
           c == 0x200e || c == 0x200f || c == 0x061c;
}

void text_append_safe(GString *out, Span bytes, TextShape shape)
{
    while (bytes.len > 0) {
        gunichar c = g_utf8_get_char_validated(bytes.data, (gssize)MIN(bytes.len, 4));
        bool valid = g_unichar_validate(c);
        size_t len = valid ? (size_t)g_unichar_to_utf8(c, NULL) : 1;
        if ((valid && !text_is_control(c)) || (shape == TEXT_LINES && (c == '\n' || c == '\t')))
            g_string_append_len(out, bytes.data, (gssize)len);
        else
            for (size_t i = 0; i < len; i++)
                g_string_append_printf(out, "\\x%02x", (guchar)bytes.data[i]);
        bytes = span_skip(bytes, len);
    }
}

char *text_safe(const char *text, TextShape shape)
{
    GString *out = g_string_new(NULL);
    text_append_safe(out, span_of(text), shape);
    return g_string_free(out, FALSE);
}

char *text_shell_word(const char *word)
{
    const char *plain = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,:/@%";
    return *word && word[strspn(word, plain)] == '\0' ? g_strdup(word) : g_shell_quote(word);
}

/* Levenshtein distance, ignoring ASCII case. `a` has at most NEAREST_WORD_MAX bytes. */
static size_t distance(const char *a, const char *b)
{
    size_t len = strlen(a);
    size_t row[NEAREST_WORD_MAX + 1];
    for (size_t i = 0; i <= len; i++)
        row[i] = i;
    for (; *b; b++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= len; i++) {
            size_t changed = diagonal + (g_ascii_tolower(a[i - 1]) != g_ascii_tolower(*b));
            diagonal = row[i];
            row[i] = MIN(changed, MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[len];
}

const char *text_nearest(const char *word, const char *const *candidates)
{
    if (strlen(word) > NEAREST_WORD_MAX)
        return NULL;
    const char *nearest = NULL;
    /* A word that has to be rewritten whole is no slip. */
    size_t least = MIN(MAX(2, strlen(word) / 3) + 1, strlen(word));
    for (; *candidates; candidates++) {
        size_t apart = distance(word, *candidates);
        if (apart < least) {
            least = apart;
            nearest = *candidates;
        }
    }
    return nearest;
}

void text_escape_glob(GString *text)
{
    for (const char *special = "\\*?["; *special; special++)
        g_string_replace(text, (char[]){*special, '\0'}, (char[]){'\\', *special, '\0'}, 0);
}

void text_drop_formatting(GString *output)
{
    size_t kept = 0;
    for (size_t i = 0; i < output->len; i++) {
        const char *rest = output->str + i;
        size_t end =
            rest[0] == '\033' && rest[1] == '[' ? 2 + strspn(rest + 2, "0123456789;:?<=> ") : 0;
        if (end > 0 && rest[end] >= '@' && rest[end] <= '~')
            i += end;
        else if (rest[0] != '\r' || rest[1] != '\n')
            output->str[kept++] = rest[0];
    }
    g_string_truncate(output, kept);
}
