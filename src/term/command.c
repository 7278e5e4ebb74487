/* base/banned.h forbids this function, so that all option parsing goes through command_parse(). */
#undef g_option_context_parse_strv

#include "term/command.h"

#include "base/spawn.h"
#include "term/print.h"
#include "term/switches.h"

#include <unistd.h>

extern const char data_examples[];

static char *examples_of(const char *name)
{
    size_t length = strlen(name);
    GString *text = g_string_new("Examples:\n");
    for (const char *line = data_examples; (line = strstr(line, name)); line += length)
        if (line > data_examples && line[-1] == '\n' && g_ascii_isspace(line[length]))
            g_string_append_printf(text, "  %.*s\n", (int)strcspn(line, "\n"), line);
    return g_strchomp(g_string_free(text, FALSE));
}

/* GLib would turn the help's ellipsis into "?" in a program that has set no locale. */
static void print_unconverted(const char *text)
{
    (void)fputs(text, stdout);
}

bool command_parse(char ***argv, const char *usage, const char *summary,
                   const GOptionEntry *entries)
{
    g_autofree char *name = g_strconcat("postern ", (*argv)[0], NULL);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new(usage);
    g_option_context_set_summary(context, summary);
    g_autofree char *examples = examples_of(name);
    g_option_context_set_description(context, examples);
    g_set_print_handler(print_unconverted);
    g_option_context_add_main_entries(context, entries, NULL);
    /* What follows the name of a command to run belongs to that command. */
    bool takes_command = strstr(usage, "COMMAND") != NULL;
    g_option_context_set_strict_posix(context, takes_command);

    g_autoptr(GError) error = NULL;
    if (!switches_check(*argv + 1, entries, takes_command, &error) ||
        !g_option_context_parse_strv(context, argv, &error)) {
        term_say("%s\nsee `%s --help`", error->message, name);
        return false;
    }
    /* GLib leaves the separator in when an option-like word follows it. */
    char **rest = *argv + 1;
    while (!takes_command && *rest && !g_str_equal(*rest, "--"))
        rest++;
    if (*rest && g_str_equal(*rest, "--")) {
        g_free(*rest);
        memmove(rest, rest + 1, (g_strv_length(rest + 1) + 1) * sizeof *rest);
    }
    return true;
}

char **command_take_rest(char **argv)
{
    while (*argv && !g_str_equal(*argv, "--"))
        argv++;
    char **rest = *argv && argv[1] ? g_strdupv(argv + 1) : NULL;
    for (; *argv; argv++)
        g_clear_pointer(argv, g_free);
    return rest;
}

char **command_arguments(const char *name, char **words)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_strv_builder_add(all, name);
    g_strv_builder_addv(all, (const char **)words);
    return g_strv_builder_end(all);
}

int command_run_verb(char ***argv, const CommandVerb *verbs, const char *usage, const char *summary)
{
    for (; verbs->name; verbs++) {
        if (g_strcmp0((*argv)[1], verbs->name) != 0)
            continue;
        g_autofree char *name = g_strjoin(" ", (*argv)[0], verbs->name, NULL);
        g_auto(GStrv) rest = command_arguments(name, *argv + 2);
        return verbs->run(&rest);
    }
    if (command_parse(argv, usage, summary, (GOptionEntry[]){{NULL}}))
        term_say("usage: postern %s %s", (*argv)[0], usage);
    return EXIT_USAGE;
}

int command_match_verb(char **argv, const VerbSyntax *verbs)
{
    for (int i = 0; verbs[i].name; i++)
        if (g_strcmp0(argv[1], verbs[i].name) == 0 &&
            g_strv_length(argv + 2) == verbs[i].operand_count)
            return i;
    return -1;
}

int command_become(const char *helper, char **words)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *program = spawn_helper_path(helper, &error);
    g_auto(GStrv) argv = command_arguments(program ?: helper, words);
    if (program && execv(program, argv) < 0)
        error_set_errno(&error, "cannot start %s", program);
    term_say("%s", error->message);
    return EXIT_USAGE;
}
