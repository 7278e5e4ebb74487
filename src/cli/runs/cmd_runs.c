/* `postern show` and `recover`: the commands that describe a stored run, and check it again. */
#include "change/recovery.h"
#include "cli/chosen_run.h"
#include "cli/commands.h"
#include "term/layout.h"
#include "term/print.h"

int command_show(char ***argv)
{
    gboolean as_json = FALSE;
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print the run's record as JSON", NULL},
        {NULL}};
    g_auto(ChosenRun) run = {.shows_summary = true};
    if (!chosen_run_open(&run, argv, "Shows what a run did.", entries))
        return EXIT_USAGE;
    chosen_run_unlock(&run);
    if (as_json)
        layout_print_record(run.record);
    else
        layout_print_run(stdout, run.state, run.record, true);
    return 0;
}

int command_recover(char ***argv)
{
    const GOptionEntry entries[] = {{NULL}};
    g_auto(ChosenRun) run = {.as_stored = true};
    if (!chosen_run_open(
            &run, argv,
            "Takes a run's files through the gate again, after a check that could not finish.",
            entries))
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    if (!run.was_recovered &&
        !recovery_retry(run.state, run.record, &run.progress.observer, &error)) {
        term_say("%s", error->message);
        return EXIT_USAGE;
    }
    layout_print_run(stderr, run.state, run.record, false);
    return run.record->unchecked_dir ? EXIT_USAGE : 0;
}
