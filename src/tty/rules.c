#include "tty/rules.h"

static bool is_one_of(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

bool tty_rules_allow_escape(Span body)
{
    /* Save and restore the cursor, the keypad, line feeds, a tab stop, reset, and flash. */
    if (body.len == 1)
        return is_one_of(body.data[0], "78=>DEHMcg");
    /* ASCII or line drawing, the size of a line, and UTF-8. Nothing may leave UTF-8, or make the
     * terminal reply with 8-bit controls. */
    return body.len == 2 &&
           ((is_one_of(body.data[0], "()*+") && is_one_of(body.data[1], "0AB")) ||
            (body.data[0] == '#' && is_one_of(body.data[1], "34568")) || span_is(body, "%G"));
}

static const struct {
    char prefix;
    char intermediate;
    const char *finals;
} controls[] = {
    {0, 0, "@ABCDEFGHIJKLMPSTXZ`abdefgmrsu"}, /* move, erase, scroll, colour */
    {0, 0, "c"},                              /* which terminal is this? */
    {'>', 0, "cq"},
    {'=', 0, "c"},
    {'?', 0, "JKS"}, /* erase; how large may a picture be? */
    {0, '$', "p"},   /* is this mode set? */
    {'?', '$', "p"},
    {0, ' ', "q"},  /* the cursor's shape */
    {0, '!', "p"},  /* soft reset */
    {'>', 0, "mu"}, /* the keyboard: xterm's modifyOtherKeys, and kitty's protocol */
    {'?', 0, "mu"},
    {'<', 0, "u"},
    {'=', 0, "u"},
};

/* Of the operations on the window: its size, and saving and restoring its title. Some terminals
 * take each parameter for an operation of its own, so the later ones are checked too. */
static bool allow_window_operation(const TtyControl *control)
{
    unsigned operation = tty_control_number(control, 0), count = tty_control_count(control);
    if (operation == 22 || operation == 23)
        return count <= 3 && tty_control_number(control, 1) <= 2 &&
               tty_control_number(control, 2) == 0;
    return count == 1 && (operation == 14 || operation == 16 || operation == 18);
}

bool tty_rules_allow_control(const TtyControl *control)
{
    Span parameters = control->parameters;
    if (memchr(parameters.data, ':', parameters.len))
        return tty_control_is(control, 0, 'm');
    if (tty_control_is(control, 0, 't'))
        return allow_window_operation(control);
    if (tty_control_is(control, 0, 'h') || tty_control_is(control, 0, 'l'))
        return span_is(parameters, "4"); /* insert mode */
    if (tty_control_is(control, 0, 'n'))
        return span_is(parameters, "5") || span_is(parameters, "6"); /* status, cursor */
    if (tty_control_is(control, '?', 'n'))
        return span_is(parameters, "6") || span_is(parameters, "996"); /* cursor, dark or light */
    for (size_t i = 0; i < G_N_ELEMENTS(controls); i++)
        if (controls[i].prefix == control->prefix &&
            controls[i].intermediate == control->intermediate &&
            is_one_of(control->final, controls[i].finals))
            return true;
    return false;
}

typedef struct {
    char kind;
    const char *pattern; /* for the whole body; none of them backtracks further than a few bytes */
    bool is_large;
    bool copies;
} StringRule;

#define BASE64 "[A-Za-z0-9+/=]*+"

static const StringRule strings[] = {
    /* The title, also as GNU screen takes it. */
    {']', "[012];.*+"},
    {'k', ".*+"},
    /* A link. */
    {']', "8;[^;]*+;.*+"},
    /* Questions about colours. A run that could set the palette could hide parts of what Postern
     * shows, so it may set only the cursor's colour. */
    {']', "4(?:;[0-9]{1,3};\\?)++|1[01279](?:;\\?)++"},
    {']', "12;[A-Za-z0-9#:/]++|112;?"},
    /* Notifications and progress. ConEmu's other numbers after 9 include starting a program. */
    {']', "9;(?:[^0-9 +-].*+|4(?:;[0-9]*+){0,2})"},
    {']', "777;notify;.*+"},
    {']', "99;(?:(?:[ideou]=[A-Za-z0-9_.+-]++|p=(?:title|body)|a=-?focus):?)*+;.*+"},
    /* The pointer's shape, the size of text, and the marks around a shell's prompt. */
    {']', "22;[a-z_-]*+|66;[a-z0-9=:]*+;.*+|133;[A-D](?:;[0-9]++)?"},
    {']', "52;[cpqs0-7]*+;" BASE64, .is_large = true, .copies = true},
    /* Questions about the style, margins and cursor, and about terminfo capabilities. */
    {'P', "\\$q(?:m|r| q)|\\+q[0-9A-Fa-f;]++"},
    /* Pictures: sixel, and kitty's with the data in the sequence. Any `t` but `t=d` names a file or
     * shared memory of the host. */
    {'P', "[0-9;]*+q[ -~]*+", .is_large = true},
    {'_', "G(?:(?:t=d|[A-Za-su-z]=-?[A-Za-z0-9]++)(?:,|(?=;)|\\z))*+(?:;" BASE64 ")?",
     .is_large = true},
};

static const GRegex *compiled(size_t index)
{
    static GRegex *regexes[G_N_ELEMENTS(strings)];
    if (g_once_init_enter(&regexes[index])) {
        g_autofree char *whole = g_strdup_printf("\\A(?:%s)\\z", strings[index].pattern);
        g_once_init_leave(&regexes[index],
                          g_regex_new(whole, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL));
    }
    return regexes[index];
}

bool tty_rules_allow_string(char kind, Span body, bool allows_copy)
{
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++) {
        const StringRule *rule = &strings[i];
        if (rule->kind == kind && (allows_copy || !rule->copies) &&
            body.len <= (rule->is_large ? TTY_STRING_BYTES_MAX : TTY_TEXT_BYTES_MAX) &&
            g_regex_match_full(compiled(i), body.data, (gssize)body.len, 0, 0, NULL, NULL))
            return true;
    }
    return false;
}
