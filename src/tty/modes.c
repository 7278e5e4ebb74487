#include "tty/modes.h"

typedef enum {
    USUALLY_OFF,
    USUALLY_ON,
    MOUSE,      /* usually off; at most one of these is on */
    SCREEN,     /* switches to the alternate screen */
    UNFOLLOWED, /* its usual value differs between terminals, and it cannot disturb a prompt */
} ModeKind;

/* Left out on purpose: the modes for printing, selections and kitty's clipboard events, for other
 * emulations such as VT52, and for encodings of keys and clicks that keys.h does not read. */
static const struct {
    unsigned number;
    ModeKind kind;
} private_modes[] = {
    {1, USUALLY_OFF},                                             /* application cursor keys */
    {5, USUALLY_OFF},                                             /* reverse video */
    {6, USUALLY_OFF},                                             /* origin */
    {7, USUALLY_ON},                                              /* wrap */
    {12, UNFOLLOWED},                                             /* the cursor blinks */
    {25, USUALLY_ON},                                             /* the cursor shows */
    {45, UNFOLLOWED},                                             /* reverse wrap */
    {66, USUALLY_OFF},                                            /* application keypad */
    {69, USUALLY_OFF},                                            /* left and right margins */
    {80, UNFOLLOWED},                                             /* sixel scrolling */
    {1004, USUALLY_OFF},                                          /* focus reports */
    {1006, USUALLY_OFF},                                          /* three encodings of the mouse */
    {1015, USUALLY_OFF}, {1016, USUALLY_OFF}, {1007, UNFOLLOWED}, /* the wheel sends cursor keys */
    {1034, UNFOLLOWED},                                           /* the Meta key */
    {1048, UNFOLLOWED},                                           /* save the cursor */
    {2004, USUALLY_OFF},                                          /* bracketed paste */
    {2026, USUALLY_OFF},                                          /* synchronised output */
    {2027, UNFOLLOWED},                                           /* grapheme clusters */
    {2031, USUALLY_OFF},                                          /* reports of dark or light */
    {2048, USUALLY_OFF},                                          /* reports of the size */
    {8452, UNFOLLOWED}, /* the cursor after a sixel picture */
    {9, MOUSE},          {1000, MOUSE},       {1002, MOUSE},      {1003, MOUSE},
    {47, SCREEN},        {1047, SCREEN},      {1049, SCREEN},
};
G_STATIC_ASSERT(G_N_ELEMENTS(private_modes) <= 64);

#define SAVE_CURSOR TTY_ESC "7"
#define RESTORE_CURSOR TTY_ESC "8"
#define PLAIN_STYLE TTY_CSI "0m"
#define PLAIN_CHARSET TTY_ESC "(B\017"
#define NO_LINK TTY_OSC "8;;" TTY_ST
#define NO_REGION TTY_CSI "r"
#define CLEAR TTY_CSI "H" TTY_CSI "J"

static void mark(TtyModes *modes, size_t index, bool is_changed)
{
    modes->changed = (modes->changed & ~(1ULL << index)) | (guint64)is_changed << index;
}

bool tty_modes_take_private(TtyModes *modes, unsigned number, bool is_set)
{
    size_t index = 0;
    while (private_modes[index].number != number)
        if (++index == G_N_ELEMENTS(private_modes))
            return false;
    ModeKind kind = private_modes[index].kind;
    for (size_t i = 0; kind == MOUSE && i < G_N_ELEMENTS(private_modes); i++)
        if (private_modes[i].kind == MOUSE)
            mark(modes, i, false);
    if (kind == SCREEN)
        modes->alternate = is_set ? number : 0;
    else if (kind != UNFOLLOWED)
        mark(modes, index, is_set != (kind == USUALLY_ON));
    return true;
}

void tty_modes_take_escape(TtyModes *modes, Span body)
{
    if (span_is(body, "c"))
        *modes = (TtyModes){0};
    else if (span_is(body, "=") || span_is(body, ">"))
        modes->has_keypad = span_is(body, "=");
    else if (span_starts_with(body, "(") || span_starts_with(body, ")"))
        modes->has_charset |= body.data[1] != 'B';
}

void tty_modes_take_control(TtyModes *modes, const TtyControl *control)
{
    if (tty_control_is(control, 0, 'm')) {
        modes->has_style = control->parameters.len > 0 && !span_is(control->parameters, "0");
        return;
    }
    TtyKeyboard *keyboard = &modes->keyboards[modes->alternate != 0];
    unsigned first = tty_control_number(control, 0);
    if (tty_control_is(control, 0, 'r')) {
        modes->top = first;
        modes->bottom = tty_control_number(control, 1);
    } else if (tty_control_is(control, 0, 'h') || tty_control_is(control, 0, 'l')) {
        modes->inserts = control->final == 'h';
    } else if (tty_control_is(control, '>', 'm') && (first == 4 || !control->parameters.len)) {
        modes->other_keys = tty_control_number(control, 1);
    } else if (tty_control_is(control, '>', 'u')) {
        keyboard->pushes = MIN(keyboard->pushes + 1, TTY_NUMBER_MAX);
    } else if (tty_control_is(control, '<', 'u')) {
        keyboard->pushes -= MIN(keyboard->pushes, MAX(first, 1));
    } else if (tty_control_is(control, '=', 'u')) {
        keyboard->is_set |= keyboard->pushes == 0;
    }
}

void tty_modes_take_string(TtyModes *modes, char kind, Span body)
{
    if (kind == ']' && span_starts_with(body, "8;"))
        modes->has_link = !span_is(body, "8;;");
}

/* Sets each mode that the run has changed: to the run's value, or else to its usual one. */
static void append_changed(const TtyModes *modes, bool as_run_set, GString *out)
{
    for (size_t i = 0; i < G_N_ELEMENTS(private_modes); i++)
        if (modes->changed >> i & 1)
            g_string_append_printf(out, TTY_CSI "?%u%c", private_modes[i].number,
                                   as_run_set != (private_modes[i].kind == USUALLY_ON) ? 'h' : 'l');
    if (modes->inserts)
        g_string_append(out, as_run_set ? TTY_CSI "4h" : TTY_CSI "4l");
    if (modes->has_keypad)
        g_string_append(out, as_run_set ? TTY_ESC "=" : TTY_ESC ">");
    if (modes->other_keys)
        g_string_append_printf(out, TTY_CSI ">4;%um", as_run_set ? modes->other_keys : 0);
}

/* A terminal that lacks kitty's protocol may misread its sequences, so Postern sends them only if
 * the run has. */
static bool uses_keyboard(const TtyModes *modes)
{
    const TtyKeyboard *each = modes->keyboards;
    return each[0].pushes || each[0].is_set || each[1].pushes || each[1].is_set;
}

void tty_modes_append_borrow(const TtyModes *modes, GString *out)
{
    g_string_append(out, modes->alternate ? SAVE_CURSOR : SAVE_CURSOR TTY_CSI "?1049h");
    append_changed(modes, false, out);
    if (uses_keyboard(modes))
        g_string_append(out, TTY_CSI ">0u");
    if (modes->has_link)
        g_string_append(out, NO_LINK);
    /* Restoring the cursor can turn wrapping off unseen, which would cut a long name short. */
    g_string_append(out, TTY_CSI "?7h");
    g_string_append(out, NO_REGION PLAIN_STYLE PLAIN_CHARSET TTY_CSI "?2004h" TTY_CSI "2J" CLEAR);
}

void tty_modes_append_return(const TtyModes *modes, GString *out)
{
    g_string_append(out, CLEAR TTY_CSI "?2004l");
    if (uses_keyboard(modes))
        g_string_append(out, TTY_CSI "<u");
    if (!modes->alternate)
        g_string_append(out, TTY_CSI "?1049l");
    append_changed(modes, true, out);
    if (modes->bottom)
        g_string_append_printf(out, TTY_CSI "%u;%ur", MAX(modes->top, 1), modes->bottom);
    else if (modes->top)
        g_string_append_printf(out, TTY_CSI "%ur", modes->top);
    g_string_append(out, RESTORE_CURSOR);
}

static void append_keyboard_reset(const TtyKeyboard *keyboard, GString *out)
{
    if (keyboard->pushes)
        g_string_append_printf(out, TTY_CSI "<%uu", keyboard->pushes);
    if (keyboard->is_set)
        g_string_append(out, TTY_CSI "=0u");
}

void tty_modes_append_reset(const TtyModes *modes, GString *out)
{
    if (modes->alternate) {
        append_keyboard_reset(&modes->keyboards[1], out);
        g_string_append_printf(out, TTY_CSI "?%ul", modes->alternate);
    }
    append_keyboard_reset(&modes->keyboards[0], out);
    append_changed(modes, false, out);
    if (modes->top || modes->bottom)
        g_string_append(out, SAVE_CURSOR NO_REGION RESTORE_CURSOR);
    if (modes->has_style)
        g_string_append(out, PLAIN_STYLE);
    if (modes->has_charset)
        g_string_append(out, PLAIN_CHARSET);
    if (modes->has_link)
        g_string_append(out, NO_LINK);
}
