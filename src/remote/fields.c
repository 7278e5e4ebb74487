/* Parses a verb's flags and operands into the body of its request, as the verb's table of Fields
 * directs. The options of a run are parsed by term/option_flags.h, as for a local run. */
#include "remote/remote.h"
#include "term/command.h"
#include "term/option_flags.h"
#include "term/print.h"

enum {
    FIELDS_MAX = 48
};

typedef struct {
    const Field *field;
    char **words;
    gboolean is_on;
} ParsedField;

static void put(Invocation *invocation, const char *member, json_t *value)
{
    json_t *holder = *member == '.' ? invocation->local_args : invocation->body;
    g_auto(GStrv) levels = g_strsplit(member + (*member == '.'), "/", -1);
    char **level = levels;
    for (; level[1]; holder = json_object_get(holder, *level++))
        json_object_update_missing_new(holder, json_pack("{s:{}}", *level));
    json_object_set_new(holder, *level, value);
}

static json_t *list_of(char **words)
{
    g_autofree char *joined = g_strjoinv(",", words);
    g_auto(GStrv) members = g_strsplit(joined, ",", -1);
    return json_from_strv((const char *const *)members);
}

static bool take_flag(Invocation *invocation, const ParsedField *given)
{
    const Field *field = given->field;
    if (given->is_on)
        put(invocation, field->member, json_true());
    if (!given->words)
        return true;
    const char *last = given->words[g_strv_length(given->words) - 1];
    gint64 number = 0;
    if (field->kind == FIELD_NUMBER &&
        !g_ascii_string_to_signed(last, 10, 0, G_MAXINT64, &number, NULL)) {
        term_say("--%s takes a whole number, 0 or more", field->flag);
        return false;
    }
    put(invocation, field->member,
        field->kind == FIELD_NUMBER ? json_integer(number)
        : field->kind == FIELD_TEXT ? json_text(last)
                                    : list_of(given->words));
    return true;
}

static bool take_operands(Invocation *invocation, const ParsedField *all, char **words)
{
    for (const ParsedField *given = all; given->field; given++) {
        FieldKind kind = given->field->kind;
        if (kind == FIELD_OPERAND && !*words)
            return false;
        if (kind == FIELD_REST && *words) {
            words +=
                given > all && given[-1].field->kind == FIELD_OPERAND && g_str_equal(*words, "--");
            put(invocation, given->field->member, json_from_strv((const char *const *)words));
            words += g_strv_length(words);
        } else if (kind >= FIELD_OPERAND && *words) {
            put(invocation, given->field->member, json_text(*words++));
        }
    }
    return !*words;
}

static bool check_encoding(char **words)
{
    for (; *words; words++) {
        if (!g_utf8_validate(*words, -1, NULL)) {
            term_say("an argument is not valid UTF-8, so it cannot be sent to a server");
            return false;
        }
    }
    return true;
}

static bool take_run_options(Invocation *invocation, const OptionFlags *options)
{
    g_autoptr(GError) error = NULL;
    if (!option_flags_read(options, NULL, &invocation->spec, &error)) {
        term_say("%s", error->message);
        return false;
    }
    json_object_update_new(invocation->body, invocation->verb->form == FORM_REMOTE_PUBLISH
                                                 ? json_incref(invocation->spec.publish)
                                                 : run_spec_for_server(&invocation->spec));
    return true;
}

bool fields_parse(Invocation *invocation, char ***argv)
{
    ParsedField all[FIELDS_MAX] = {0};
    GOptionEntry entries[FIELDS_MAX + 1] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &invocation->json, "Print the reply as JSON"}};
    g_autoptr(GString) usage = g_string_new(NULL);
    size_t count = 0, flags = 1;
    const Field *lists[] = {invocation->verb->fields, invocation->verb->more};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (const Field *field = lists[i]; field && field->flag; field++) {
            g_assert(count < FIELDS_MAX - 1);
            ParsedField *given = &all[count++];
            given->field = field;
            if (field->kind >= FIELD_OPERAND)
                g_string_append_printf(usage, field->kind == FIELD_OPTIONAL ? "[%s] " : "%s ",
                                       field->flag);
            else if (field->kind == FIELD_SWITCH)
                entries[flags++] = (GOptionEntry){field->flag,   0,          0, G_OPTION_ARG_NONE,
                                                  &given->is_on, field->help};
            else
                entries[flags++] =
                    (GOptionEntry){field->flag,   0,           0,      G_OPTION_ARG_FILENAME_ARRAY,
                                   &given->words, field->help, "VALUE"};
        }
    }
    g_autofree char *about =
        g_strjoin("\n\n", invocation->verb->summary, invocation->verb->details, NULL);
    g_autoptr(OptionFlags) options = option_flags_new(invocation->verb->form, entries);
    bool is_good = check_encoding(*argv) &&
                   command_parse(argv, usage->str, about, option_flags_entries(options)) &&
                   (!invocation->verb->form || take_run_options(invocation, options));
    if (is_good && !(is_good = take_operands(invocation, all, *argv + 1)))
        term_say("usage: postern --server URL %s [OPTION...] %s", invocation->verb->name,
                 usage->str);
    for (size_t i = 0; i < count; i++) {
        is_good = is_good && take_flag(invocation, &all[i]);
        g_strfreev(all[i].words);
    }
    return is_good;
}
