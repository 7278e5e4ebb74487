#include "tty/keys.h"

enum {
    AT_KEY,
    IN_ESCAPE,
    IN_CONTROL,
    IN_STRING,
    IN_SKIPPED, /* the bytes after ESC O, or the three of an X10 mouse report */
};

enum {
    ESC = 0x1b,
    MODIFIER_CTRL = 4,
    MODIFIER_LOCKS = 64 | 128, /* Caps Lock and Num Lock */
    EVENT_PRESS = 1,
};

static bool is_escape_key(const TtyKeys *keys, const TtyControl *control)
{
    unsigned code = (guchar)g_ascii_tolower(tty_keys_letter(keys->escape_key));
    if (!keys->escape_key || keys->is_pasting ||
        ((tty_control_number(control, 1) - 1) & ~(unsigned)MODIFIER_LOCKS) != MODIFIER_CTRL)
        return false;
    if (tty_control_is(control, 0, '~'))
        return tty_control_number(control, 0) == 27 && tty_control_number(control, 2) == code;
    /* The third part is the key at that place on a US keyboard. */
    return tty_control_is(control, 0, 'u') && tty_control_part(control, 1, 1) <= EVENT_PRESS &&
           (tty_control_number(control, 0) == code || tty_control_part(control, 0, 2) == code);
}

static void skip(TtyKeys *keys, unsigned count)
{
    keys->state = IN_SKIPPED;
    keys->skipped_left = count;
}

static TtyKey take_in_control(TtyKeys *keys, char byte)
{
    Span body = {keys->body, keys->length - strlen(TTY_CSI)};
    bool fits = body.len <= sizeof keys->body;
    if (fits)
        keys->body[body.len - 1] = byte;
    if ((guchar)byte < '@')
        return TTY_KEY_NONE;
    keys->state = AT_KEY;
    TtyControl control;
    if (!fits || !tty_control_parse(body, &control))
        return TTY_KEY_NONE;
    if (span_is(body, "200~") || span_is(body, "201~"))
        keys->is_pasting = span_is(body, "200~");
    else if (span_is(body, "M") && !keys->is_pasting)
        skip(keys, 3);
    return is_escape_key(keys, &control) ? TTY_KEY_ESCAPE : TTY_KEY_NONE;
}

static void take_in_escape(TtyKeys *keys, char byte)
{
    if (byte == '[')
        keys->state = IN_CONTROL;
    else if (byte == 'O')
        skip(keys, 1);
    else
        keys->state = strchr("]P_^X", byte) ? IN_STRING : AT_KEY;
}

TtyKey tty_keys_take(TtyKeys *keys, char byte)
{
    /* No reply has a control character inside it, so one ends any sequence. That also ends what
     * only looked like a sequence, such as Alt-]. Only a click beyond column 223 is an exception:
     * its position wraps around. */
    bool is_control = (guchar)byte < ' ';
    if (is_control && (keys->state != IN_SKIPPED || byte == ESC)) {
        bool ends_string = keys->state == IN_STRING && byte == '\a';
        keys->state = AT_KEY;
        if (ends_string)
            return TTY_KEY_NONE;
    }
    keys->length = keys->state == AT_KEY ? 1 : keys->length + 1;
    switch (keys->state) {
    case IN_ESCAPE:
        take_in_escape(keys, byte);
        return TTY_KEY_NONE;
    case IN_CONTROL:
        return take_in_control(keys, byte);
    case IN_SKIPPED:
        if (--keys->skipped_left == 0)
            keys->state = AT_KEY;
        return TTY_KEY_NONE;
    case IN_STRING:
        return TTY_KEY_NONE;
    default:
        if (byte == ESC)
            keys->state = IN_ESCAPE;
        if (byte == ESC || keys->is_pasting)
            return TTY_KEY_NONE;
        return byte && byte == keys->escape_key ? TTY_KEY_ESCAPE : TTY_KEY_TYPED;
    }
}

bool tty_keys_are_undecided(const TtyKeys *keys)
{
    return keys->escape_key && !keys->is_pasting && keys->length < sizeof keys->body &&
           (keys->state == IN_ESCAPE || keys->state == IN_CONTROL);
}

int tty_keys_parse_name(const char *name)
{
    if (g_ascii_strcasecmp(name, "none") == 0)
        return 0;
    if (strlen(name) != strlen("ctrl-]") || g_ascii_strncasecmp(name, "ctrl-", 5) != 0)
        return -1;
    /* Not C and D, which leave a prompt; G, which ends a reply; nor Backspace, Tab, Enter or Esc.
     */
    char letter = g_ascii_toupper(name[5]);
    return strchr("ABEFKLNOPQRSTUVWXYZ\\]^_", letter) ? letter - '@' : -1;
}
