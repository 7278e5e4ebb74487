/* Bytes are first put together into characters, and the characters drive a parser with the states
 * of a DEC terminal's. A C1 control that is encoded in UTF-8 counts as ESC and its letter. A bare
 * C1 byte is not UTF-8, and becomes U+FFFD like any other such byte. */
#include "tty/filter.h"

#include "tty/rules.h"

enum {
    BEL = 0x07,
    CAN = 0x18, /* cancels a sequence. It also starts a ZMODEM transfer, and never passes. */
    SUB = 0x1a,
    ESC = 0x1b,
    DEL = 0x7f,
};

#define REPLACEMENT "\xef\xbf\xbd"

typedef enum {
    IN_TEXT,
    IN_ESCAPE,
    IN_CONTROL,
    IN_STRING,
    IN_STRING_END, /* after an ESC in a string */
} State;

struct TtyFilter {
    bool allows_copy;
    State state;
    char kind;       /* the byte that opened the string */
    GString *body;   /* of the sequence so far */
    bool is_spoiled; /* the sequence is too long or malformed, and is read only to find its end */
    char partial[4]; /* the start of a character */
    size_t partial_len;
    TtyModes modes;
    char *title;
};

TtyFilter *tty_filter_new(bool allows_copy)
{
    TtyFilter *filter = g_new(TtyFilter, 1);
    *filter = (TtyFilter){.allows_copy = allows_copy, .body = g_string_new(NULL)};
    return filter;
}

void tty_filter_free(TtyFilter *filter)
{
    g_string_free(filter->body, TRUE);
    g_free(filter->title);
    g_free(filter);
}

const TtyModes *tty_filter_modes(const TtyFilter *filter)
{
    return &filter->modes;
}

char *tty_filter_take_title(TtyFilter *filter)
{
    return g_steal_pointer(&filter->title);
}

static void append(GString *out, Span bytes)
{
    g_string_append_len(out, bytes.data, (gssize)bytes.len);
}

static void begin(TtyFilter *filter, State state)
{
    filter->state = state;
    filter->is_spoiled = false;
    g_string_truncate(filter->body, 0);
}

static void hold(TtyFilter *filter, Span bytes, size_t limit)
{
    filter->is_spoiled |= filter->body->len + bytes.len > limit;
    if (!filter->is_spoiled)
        append(filter->body, bytes);
}

static void end_escape(TtyFilter *filter, GString *out)
{
    Span body = span_of_string(filter->body);
    if (!tty_rules_allow_escape(body))
        return;
    tty_modes_take_escape(&filter->modes, body);
    append(g_string_append_c(out, ESC), body);
}

/* One sequence may name several modes. Those that are allowed pass without the others. */
static void end_private_modes(TtyFilter *filter, const TtyControl *control, GString *out)
{
    size_t before = out->len;
    for (unsigned i = 0, count = tty_control_count(control); i < count; i++) {
        unsigned number = tty_control_number(control, i);
        if (tty_modes_take_private(&filter->modes, number, control->final == 'h'))
            g_string_append_printf(out, "%s%u", out->len == before ? TTY_CSI "?" : ";", number);
    }
    if (out->len > before)
        g_string_append_c(out, control->final);
}

static void end_control(TtyFilter *filter, GString *out)
{
    Span body = span_of_string(filter->body);
    TtyControl control;
    if (!tty_control_parse(body, &control))
        return;
    if (tty_control_is(&control, '?', 'h') || tty_control_is(&control, '?', 'l')) {
        end_private_modes(filter, &control, out);
    } else if (tty_rules_allow_control(&control)) {
        tty_modes_take_control(&filter->modes, &control);
        append(g_string_append(out, TTY_CSI), body);
    }
}

/* The terminator is kept, since a terminal ends its reply in the way that the question ended. */
static void end_string(TtyFilter *filter, const char *terminator, GString *out)
{
    Span body = span_of_string(filter->body);
    filter->state = IN_TEXT;
    if (filter->is_spoiled || !tty_rules_allow_string(filter->kind, body, filter->allows_copy))
        return;
    tty_modes_take_string(&filter->modes, filter->kind, body);
    size_t before = out->len;
    append(g_string_append_c(g_string_append_c(out, ESC), filter->kind), body);
    g_string_append(out, terminator);
    if (filter->kind == ']' && (span_starts_with(body, "0;") || span_starts_with(body, "2;"))) {
        g_free(filter->title);
        filter->title = g_strdup(out->str + before);
    }
}

/* BEL to CR, and the two shifts that line drawing uses. ENQ, for one, would make the terminal type
 * its answerback message. */
static bool is_allowed_control(guchar byte)
{
    return byte >= BEL && byte <= 0x0f;
}

/* Takes a printable character of an escape sequence or a control sequence. */
static void take_in_sequence(TtyFilter *filter, char byte, GString *out)
{
    bool is_escape = filter->state == IN_ESCAPE, is_first = is_escape && filter->body->len == 0;
    if (is_first && byte == '[') {
        filter->state = IN_CONTROL;
    } else if (is_first && strchr("]P_^Xk", byte)) {
        filter->state = IN_STRING;
        filter->kind = byte;
    } else {
        hold(filter, (Span){&byte, 1}, TTY_CONTROL_BYTES_MAX);
        if (byte < (is_escape ? '0' : '@'))
            return;
        filter->state = IN_TEXT;
        if (!filter->is_spoiled)
            (is_escape ? end_escape : end_control)(filter, out);
    }
}

/* Takes the character after an ESC in a string. Returns false if that ESC has instead cancelled the
 * string, and begun a sequence to which the character belongs. */
static bool take_string_end(TtyFilter *filter, char byte, GString *out)
{
    if (byte == '\\') {
        end_string(filter, TTY_ST, out);
    } else if (byte == ESC && filter->kind == 'P' && g_str_has_prefix(filter->body->str, "tmux;")) {
        /* tmux's passthrough doubles each ESC of the sequence that it wraps. */
        filter->state = IN_STRING;
    } else {
        begin(filter, IN_ESCAPE);
        return false;
    }
    return true;
}

static void take_ascii(TtyFilter *filter, char byte, GString *out)
{
    if (filter->state == IN_STRING_END && take_string_end(filter, byte, out))
        return;
    bool is_printable = byte >= ' ' && byte != DEL;
    if (byte == CAN || byte == SUB) {
        filter->state = IN_TEXT;
    } else if (filter->state == IN_STRING) {
        if (byte == ESC)
            filter->state = IN_STRING_END;
        else if (byte == BEL && filter->kind == ']')
            end_string(filter, "\a", out);
        else if (is_printable)
            hold(filter, (Span){&byte, 1}, TTY_STRING_BYTES_MAX);
    } else if (byte == ESC) {
        begin(filter, IN_ESCAPE);
    } else if (is_printable && filter->state != IN_TEXT) {
        take_in_sequence(filter, byte, out);
    } else if (is_printable || is_allowed_control((guchar)byte)) {
        g_string_append_c(out, byte);
    }
}

static bool is_c1(Span character)
{
    return (guchar)character.data[0] == 0xc2 && (guchar)character.data[1] < 0xa0;
}

/* Takes a character of two bytes or more. */
static void take_character(TtyFilter *filter, Span character, GString *out)
{
    if (is_c1(character)) {
        take_ascii(filter, ESC, out);
        take_ascii(filter, (char)((guchar)character.data[1] - 0x40), out);
    } else if (filter->state == IN_STRING) {
        hold(filter, character, TTY_STRING_BYTES_MAX);
    } else {
        filter->state = IN_TEXT;
        append(out, character);
    }
}

/* The length of the character that starts `bytes`, whose first byte is not ASCII. Returns 0 if
 * `bytes` ends too soon to tell, and -1 if it is not UTF-8. */
static int measure_character(Span bytes)
{
    const guchar *at = (const guchar *)bytes.data;
    if (at[0] < 0xc2 || at[0] > 0xf4)
        return -1;
    size_t len = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    /* The second byte's range rules out overlong forms, surrogates, and more than U+10FFFF. */
    guchar least = at[0] == 0xe0 ? 0xa0 : at[0] == 0xf0 ? 0x90 : 0x80;
    guchar most = at[0] == 0xed ? 0x9f : at[0] == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < len; i++, least = 0x80, most = 0xbf) {
        if (i == bytes.len)
            return 0;
        if (at[i] < least || at[i] > most)
            return -1;
    }
    return (int)len;
}

static void take_byte(TtyFilter *filter, char byte, GString *out)
{
    /* If the byte does not fit the character before it, it is tried again as a first byte. */
    while (filter->partial_len > 0 || (guchar)byte >= 0x80) {
        filter->partial[filter->partial_len++] = byte;
        Span character = {filter->partial, filter->partial_len};
        int len = measure_character(character);
        if (len == 0)
            return;
        filter->partial_len = 0;
        take_character(filter, len > 0 ? character : span_of(REPLACEMENT), out);
        if (len > 0 || character.len == 1)
            return;
    }
    take_ascii(filter, byte, out);
}

/* How many bytes at the start of `bytes` are text that passes as it is. */
static size_t measure_text(Span bytes)
{
    size_t len = 0;
    while (len < bytes.len) {
        guchar byte = (guchar)bytes.data[len];
        if ((byte >= ' ' && byte < DEL) || is_allowed_control(byte)) {
            len++;
            continue;
        }
        int more = measure_character(span_skip(bytes, len));
        if (more <= 0 || is_c1(span_skip(bytes, len)))
            break;
        len += (size_t)more;
    }
    return len;
}

void tty_filter_take(TtyFilter *filter, Span bytes, GString *out)
{
    while (bytes.len > 0) {
        size_t len = filter->state == IN_TEXT && !filter->partial_len ? measure_text(bytes) : 0;
        if (len > 0)
            append(out, (Span){bytes.data, len});
        else
            take_byte(filter, bytes.data[len++], out);
        bytes = span_skip(bytes, len);
    }
}
