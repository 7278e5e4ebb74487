/* `postern undo`: takes the latest `postern apply` back out of the work tree. change/undo.h does
 * the work. */
#include "change/undo.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "state/record_file.h"
#include "state/run_lookup.h"
#include "term/layout.h"
#include "term/print.h"

int command_undo(char ***argv)
{
    gboolean as_json = FALSE;
    gboolean force = FALSE;
    const GOptionEntry entries[] = {
        {"force", 0, 0, G_OPTION_ARG_NONE, &force,
         "Also restore files that conflict, and save yours as NAME.edited", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print the run's record as JSON afterwards",
         NULL},
        {NULL}};
    if (!command_parse(argv, "[RUN|last]",
                       "Reverses the latest apply, and keeps what you have edited since.", entries))
        return EXIT_USAGE;
    if (g_strv_length(*argv) > 2) {
        term_say("`postern undo` takes only one run");
        return EXIT_USAGE;
    }
    Progress progress;
    progress_init(&progress, false);
    g_autofree char *state = progress_open_state(&progress);
    if (!state)
        return EXIT_USAGE;

    g_autoptr(GError) error = NULL;
    const char *word = (*argv)[1] ?: "last";
    g_autofree char *id =
        g_str_equal(word, "last") ? undo_find_last(state, &error) : run_lookup(state, word, &error);
    bool done = id && undo_run(state, id, force, &progress.observer, &error);
    g_autoptr(Record) record = done && as_json ? record_load(state, id, &error) : NULL;
    if (record)
        layout_print_record(record);
    if (!error)
        return 0;
    term_say("%s", error->message);
    return error_is_refusal(error) ? 1 : EXIT_USAGE;
}
