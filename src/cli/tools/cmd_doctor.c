/* `postern doctor`: prints the checks of this machine that doctor/advice.h makes, each with the
 * way to fix what it found. */
#include "cli/commands.h"
#include "doctor/advice.h"
#include "term/print.h"

enum {
    STATUS_WIDTH = 6,
    NAME_WIDTH = 17
};

static const struct {
    const char *word;
    Style style;
} statuses[] = {
    [CHECK_FAIL] = {"fail", STYLE_BAD},
    [CHECK_WARN] = {"warn", STYLE_WARN},
    [CHECK_OK] = {"ok", STYLE_GOOD},
};

static void print_lines(const char *text, int first_indent, int indent)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        term_print(stdout, STYLE_PLAIN, "%*s%s", line == lines ? first_indent : indent, "", *line);
        term_end_line(stdout);
    }
}

static void print_check(const Check *check)
{
    term_print(stdout, statuses[check->status].style, "%-*s", STATUS_WIDTH,
               statuses[check->status].word);
    g_autofree char *name = g_strdelimit(g_strdup(check->name), "_", ' ');
    term_print(stdout, STYLE_BOLD, "%-*s", NAME_WIDTH, name);
    print_lines(check->detail, 0, STATUS_WIDTH + NAME_WIDTH);
    if (check->advice)
        print_lines(check->advice, STATUS_WIDTH, STATUS_WIDTH);
    for (guint i = 0; i < check->commands->len; i++) {
        const char *command = check->commands->pdata[i];
        term_print(stdout, STYLE_COMMAND, "%*s%s", STATUS_WIDTH + 2, "", command);
        term_end_line(stdout);
    }
}

static void print_checks(const GPtrArray *checks)
{
    for (guint i = 0; i < checks->len; i++)
        print_check(checks->pdata[i]);
    term_end_line(stdout);
    if (advice_is_ready(checks))
        term_print(stdout, STYLE_GOOD, "Runs can start on this machine.");
    else
        term_print(stdout, STYLE_BAD, "Runs cannot start until the failed checks are fixed.");
    term_end_line(stdout);
}

static void print_checks_as_json(const GPtrArray *checks)
{
    json_t *list = json_array();
    for (guint i = 0; i < checks->len; i++) {
        const Check *check = checks->pdata[i];
        json_t *commands = json_array();
        for (guint j = 0; j < check->commands->len; j++)
            json_array_append_new(commands, json_text(check->commands->pdata[j]));
        json_array_append_new(list, json_pack("{s:s, s:s, s:o, s:s?, s:o}", "name", check->name,
                                              "status", statuses[check->status].word, "detail",
                                              json_text(check->detail), "advice", check->advice,
                                              "commands", commands));
    }
    g_autoptr(json_t) report =
        json_pack("{s:i, s:b, s:o}", "format", 1, "ready", advice_is_ready(checks), "checks", list);
    term_print_json(report);
}

static int print_profile(GStringChunk *strings)
{
    Facts facts = facts_of_program(strings);
    g_autoptr(GError) error = NULL;
    g_autofree char *profile = advice_apparmor_profile(&facts, &error);
    if (!profile) {
        term_say("%s", error->message);
        return EXIT_FAILURE;
    }
    (void)fputs(profile, stdout);
    return EXIT_SUCCESS;
}

int command_doctor(char ***argv)
{
    gboolean as_json = FALSE;
    gboolean profile = FALSE;
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print the checks as JSON"},
        {"apparmor-profile", 0, 0, G_OPTION_ARG_NONE, &profile,
         "Only print the AppArmor profile for this program"},
        {NULL},
    };
    if (!command_parse(argv, "",
                       "Says what this machine supports, and how to fix what it lacks.\n"
                       "Exits with 1 if a run could not start.",
                       entries))
        return EXIT_USAGE;
    if ((*argv)[1] || (as_json && profile)) {
        term_say("doctor takes one option at most, and no argument\nsee `postern doctor --help`");
        return EXIT_USAGE;
    }

    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    if (profile)
        return print_profile(strings);
    Facts facts = facts_gather(strings);
    g_autoptr(GPtrArray) checks = advice_for(&facts);
    if (as_json)
        print_checks_as_json(checks);
    else
        print_checks(checks);
    return advice_is_ready(checks) ? EXIT_SUCCESS : EXIT_FAILURE;
}
