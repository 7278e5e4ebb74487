#include "cli/run_flags.h"

#include "term/command.h"
#include "term/option_flags.h"
#include "term/print.h"

#include <unistd.h>

static bool check_command(RunForm form, char **command, GError **error)
{
    if (form == FORM_THREAD && command[0])
        return fail(error, "a thread starts with no command; run commands in it with `postern "
                           "thread exec`, and name an agent with --agent");
    return form != FORM_RUN || command[0] ||
           fail(error, "there is no command to run\nfor example: postern run -- npm test");
}

bool run_flags_parse(char ***argv, RunForm form, RunSpec *spec)
{
    static const char *const helps[][2] = {
        [FORM_RUN] =
            {"-- COMMAND...",
             "Runs a command on a private copy of the repository, in a throwaway sandbox."},
        [FORM_POLICY] =
            {"[-- COMMAND...]",
             "Shows what `postern run` would allow with the same options, and why. Runs nothing."},
        [FORM_THREAD] =
            {"",
             "Starts a sandbox that keeps running for `postern thread exec`, and prints its id."},
    };
    g_autoptr(OptionFlags) flags = option_flags_new(form, NULL);
    option_flags_take_values(flags, *argv);
    if (!command_parse(argv, helps[form][0], helps[form][1], option_flags_entries(flags)))
        return false;
    g_autoptr(GError) error = NULL;
    if (!check_command(form, *argv + 1, &error) ||
        !option_flags_read(flags, *argv + 1, spec, &error))
        term_say("%s", error->message);
    spec->attended = isatty(STDIN_FILENO);
    return !error;
}
