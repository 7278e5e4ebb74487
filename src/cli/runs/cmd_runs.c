/* `postern ls`, `show`, `recover` and `rm`: the commands that list, describe, check again and
 * remove stored runs. */
#include "change/recovery.h"
#include "cli/chosen_run.h"
#include "cli/commands.h"
#include "state/cleanup.h"
#include "state/record_file.h"
#include "state/run_lookup.h"
#include "summary/published.h"
#include "summary/summary.h"
#include "term/layout.h"
#include "term/print.h"

#include <errno.h>

enum {
    COMMAND_COLUMNS = 40
};

static void print_row(const Record *record)
{
    g_autoptr(GDateTime) utc = g_date_time_new_from_iso8601(record->started, NULL);
    g_autoptr(GDateTime) local = utc ? g_date_time_to_local(utc) : NULL;
    g_autofree char *started = local ? g_date_time_format(local, "%F %R") : g_strdup("?");
    g_autofree char *status = record_status_is(record, STATUS_FINISHED)
                                  ? g_strdup_printf("exit %lld", MAX(record->exit_code, 0))
                                  : g_strdup(run_status_name(record->status));
    g_autofree char *repository = g_path_get_basename(record_repository_name(record) ?: "-");
    g_autofree char *command = summary_command(record);
    bool is_long = g_utf8_strlen(command, -1) > COMMAND_COLUMNS;
    if (is_long)
        *g_utf8_offset_to_pointer(command, COMMAND_COLUMNS - 3) = '\0';
    Style style = STYLE_PLAIN;
    const char *change = summary_outcome(record, &style);

    term_print(stdout, STYLE_BOLD, "%-13s", record->id);
    term_print(stdout, STYLE_PLAIN, "%-18s%-13s", started, status);
    term_print(stdout, style, "%-11s", change);
    term_print(stdout, STYLE_PLAIN, "%-15s %s%s", repository, command, is_long ? "..." : "");
    term_end_line(stdout);
}

int command_ls(char ***argv)
{
    gboolean as_json = FALSE;
    const GOptionEntry entries[] = {{"json", 0, 0, G_OPTION_ARG_NONE, &as_json,
                                     "Print the runs' records as a JSON array", NULL},
                                    {NULL}};
    if (!command_parse(argv, "", "Lists the runs, newest first.", entries))
        return EXIT_USAGE;
    if ((*argv)[1]) {
        term_say("`postern ls` takes no run; for one run, use `postern show`");
        return EXIT_USAGE;
    }
    Progress progress;
    progress_init(&progress, false);
    g_autofree char *state = progress_open_state(&progress);
    if (!state)
        return EXIT_USAGE;

    g_auto(GStrv) ids = state_list(state, "runs");
    g_autoptr(json_t) records = json_array();
    if (!as_json && ids[0]) {
        term_print(stdout, STYLE_DIM, "%-13s%-18s%-13s%-11s%-15s %s", "RUN", "STARTED", "STATUS",
                   "CHANGE", "REPOSITORY", "COMMAND");
        term_end_line(stdout);
    }
    for (char **id = ids; *id; id++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Record) record = record_load(state, *id, &error);
        recovery_correct_record(state, record);
        /* A run that is just starting has no record yet. */
        if (!record && error->code != ENOENT)
            term_say("%s", error->message);
        else if (record && as_json)
            json_array_append_new(records, record_to_json(record));
        else if (record)
            print_row(record);
    }
    if (as_json)
        term_print_json(records);
    else if (!ids[0])
        term_say("there are no runs yet; start one with `postern run -- COMMAND`");
    return 0;
}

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

int command_rm(char ***argv)
{
    gboolean as_json = FALSE;
    const GOptionEntry entries[] = {{"json", 0, 0, G_OPTION_ARG_NONE, &as_json,
                                     "Print the ids of the removed runs as JSON", NULL},
                                    {NULL}};
    if (!command_parse(argv, "RUN...|last",
                       "Removes runs, with their change sets and all else that they kept.",
                       entries))
        return EXIT_USAGE;
    if (!(*argv)[1]) {
        term_say("name the run to remove, such as `postern rm last`");
        return EXIT_USAGE;
    }
    /* Interrupted runs are not recovered first: that could spend time on the very run to be
     * removed. */
    g_autoptr(GError) cause = NULL;
    g_autofree char *state = state_dir(&cause);
    if (!state) {
        term_say("%s", cause->message);
        return EXIT_USAGE;
    }

    int status = 0;
    g_autoptr(json_t) result = json_pack("{s:[]}", "removed");
    for (char **word = *argv + 1; *word; word++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *id = run_lookup(state, *word, &error);
        if (!id || !cleanup_run(state, id, &error)) {
            term_say("%s", error->message);
            status = EXIT_USAGE;
        } else if (as_json) {
            json_array_append_new(json_object_get(result, "removed"), json_string(id));
        } else {
            term_say("removed run %s", id);
        }
    }
    if (as_json)
        term_print_json(result);
    return status;
}
