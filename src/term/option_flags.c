#include "term/option_flags.h"

#include "base/file.h"
#include "text/client.h"

#include <fcntl.h>

/* What was typed for one row of the table. */
typedef struct {
    char **words;
    gboolean is_on;
    char *value; /* of a switch that was typed as --FLAG=VALUE */
} Typed;

struct OptionFlags {
    RunForm form;
    GArray *entries; /* of GOptionEntry */
    Typed *typed;    /* one for each row */
};

static bool has_entry(const OptionFlags *flags, const char *name)
{
    for (guint i = 0; i < flags->entries->len; i++)
        if (g_str_equal(g_array_index(flags->entries, GOptionEntry, i).long_name, name))
            return true;
    return false;
}

static void add_entry(OptionFlags *flags, size_t row, GOptionFlags hidden)
{
    const RunOption *option = &run_options[row];
    bool is_switch = option->type == OPTION_SWITCH;
    /* FILENAME is GLib's word for bytes that are taken as they are. */
    GOptionEntry entry = {run_option_flag(option),
                          option->short_flag,
                          hidden,
                          is_switch ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME_ARRAY,
                          is_switch ? (void *)&flags->typed[row].is_on
                                    : (void *)&flags->typed[row].words,
                          (flags->form & FORMS_LOCAL ? NULL : option->remote_help) ?: option->help,
                          option->operand};
    g_array_append_val(flags->entries, entry);
}

OptionFlags *option_flags_new(RunForm form, const GOptionEntry *own)
{
    OptionFlags *flags = g_new(OptionFlags, 1);
    *flags = (OptionFlags){form, g_array_new(TRUE, TRUE, sizeof(GOptionEntry)),
                           g_new0(Typed, run_option_count)};
    for (size_t row = 0; row < run_option_count; row++)
        if (run_options[row].forms & form)
            add_entry(flags, row, G_OPTION_FLAG_NONE);
    for (; own && own->long_name; own++)
        g_array_append_val(flags->entries, *own);
    /* The other flags of the local command are accepted but hidden, so that someone who tries one
     * is told why it does not work here. */
    unsigned similar = form & (FORM_THREAD | FORM_REMOTE_RUN | FORM_REMOTE_THREAD) ? FORM_RUN
                       : form == FORM_REMOTE_PUBLISH                               ? FORM_PUBLISH
                                                                                   : 0;
    for (size_t row = 0; row < run_option_count; row++)
        if (run_options[row].forms & similar &&
            !has_entry(flags, run_option_flag(&run_options[row])))
            add_entry(flags, row, G_OPTION_FLAG_HIDDEN);
    return flags;
}

void option_flags_free(OptionFlags *flags)
{
    for (size_t row = 0; row < run_option_count; row++) {
        g_strfreev(flags->typed[row].words);
        g_free(flags->typed[row].value);
    }
    g_free(flags->typed);
    g_array_unref(flags->entries);
    g_free(flags);
}

const GOptionEntry *option_flags_entries(const OptionFlags *flags)
{
    return &g_array_index(flags->entries, GOptionEntry, 0);
}

void option_flags_take_values(OptionFlags *flags, char **argv)
{
    for (char **word = argv + 1; *word && **word == '-' && !g_str_equal(*word, "--"); word++) {
        char *equals = strchrnul(*word, '=');
        g_autofree char *flag = g_strndup(*word, (size_t)(equals - *word));
        const RunOption *option =
            g_str_has_prefix(flag, "--") ? run_option_find(flag + 2, flags->form) : NULL;
        if (option && option->type != OPTION_SWITCH && !*equals && word[1])
            word++;
        /* These three mean what they do for any switch. */
        if (!option || !option->value_field || !*equals ||
            g_strv_contains((const char *const[]){"=", "=true", "=false", NULL}, equals))
            continue;
        Typed *typed = &flags->typed[option - run_options];
        g_free(typed->value);
        typed->value = g_strdup(equals + 1);
        *equals = '\0';
    }
}

static json_t *read_file(const char *path, GError **error)
{
    g_autoptr(GString) text = file_read(AT_FDCWD, path, TEXT_BODY_BYTES_MAX, error);
    if (text && !g_utf8_validate_len(text->str, text->len, NULL)) {
        error_set(error, "%s is not text in UTF-8", path);
        return NULL;
    }
    return text ? json_string(text->str) : NULL;
}

/* The words are not checked for UTF-8: a local path or command may have any bytes, and a request
 * that holds one is never printed. */
static json_t *list_of(char **words)
{
    json_t *list = json_array();
    for (; *words; words++)
        json_array_append_new(list, json_string_nocheck(*words));
    return list;
}

static json_t *value_of(const RunOption *option, const Typed *typed, GError **error)
{
    if (option->type == OPTION_SWITCH)
        return typed->value ? json_string_nocheck(typed->value) : json_true();
    if (option->type == OPTION_LIST)
        return list_of(typed->words);
    if (option->is_single && typed->words[1]) {
        error_set(error, "with --server, --%s can be given only once", run_option_flag(option));
        return NULL;
    }
    const char *last = typed->words[g_strv_length(typed->words) - 1];
    if (option->type == OPTION_FILE)
        return read_file(last, error);
    bool is_stored = option->type == OPTION_TEXT && option->section;
    return is_stored ? json_text(last) : json_string_nocheck(last);
}

static bool refuse_option(const RunOption *option, RunForm form, GError **error)
{
    const char *flag = run_option_flag(option);
    if (form != FORM_THREAD && !(option->forms & FORM_REMOTE_RUN))
        return fail(error, "--%s works only for a run on this machine, and not with --server",
                    flag);
    return fail(error,
                "a thread takes no --%s\nto act on a thread's change, use %s`publish` or `show` at "
                "any time",
                flag, form == FORM_THREAD ? "`postern apply`, " : "");
}

bool option_flags_read(const OptionFlags *flags, char **command, RunSpec *spec, GError **error)
{
    g_autoptr(json_t) request = json_pack("{s:o*}", "command", command ? list_of(command) : NULL);
    for (size_t row = 0; row < run_option_count; row++) {
        const RunOption *option = &run_options[row];
        if (!flags->typed[row].is_on && !flags->typed[row].words)
            continue;
        if (!(option->forms & flags->form))
            return refuse_option(option, flags->form, error);
        json_t *value = value_of(option, &flags->typed[row], error);
        if (!value)
            return false;
        run_option_set(option, request, value);
    }
    return run_spec_read(spec, request, flags->form, error);
}
