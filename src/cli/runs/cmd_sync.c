/* `postern sync`: carries the user's new edits into a live run, or turns --live on or off for it.
 */
#include "base/channel.h"
#include "base/fd.h"
#include "base/text.h"
#include "change/commits/selection.h"
#include "cli/chosen_run.h"
#include "cli/commands.h"
#include "cli/thread_start.h"
#include "state/record_file.h"
#include "state/state.h"
#include "summary/sync.h"
#include "sync/carry.h"
#include "sync/protocol.h"
#include "sync/user_state.h"
#include "term/layout.h"
#include "term/print.h"

static bool start_syncing(const char *state, const char *id, GError **error)
{
    g_autoptr(json_t) answer = run_ask(state, id, json_pack("{s:s}", "type", SYNC_START), error);
    if (channel_message_is(answer, RUN_ANSWER_SUSPENDED))
        term_say("run %s is suspended, and gets your edits when it goes on", id);
    return answer != NULL;
}

static bool set_live(const char *state, Record *record, bool is_live, GError **error)
{
    record->sync.live = is_live;
    if (is_live && !user_state_follow(record, false, error))
        return false;
    codec_set_text(&record->sync.error, NULL);
    if (!record_save(state, record, error) || (is_live && !start_syncing(state, record->id, error)))
        return false;
    term_say(is_live ? "edits now go both ways between your work tree and run %s"
                     : "edits no longer go between your work tree and run %s",
             record->id);
    return true;
}

/* Sets *is_whole to false if some edit waits. */
static bool carry_once(const char *state, Record *record, char **forced, bool *is_whole,
                       GError **error)
{
    int count = 0;
    g_autoptr(GError) cause = NULL;
    if (!carry_edits_in(state, record, (const char *const *)forced, &count, &cause)) {
        if (cause->code == ERROR_NO_ANSWER && !forced && start_syncing(state, record->id, NULL))
            return true;
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    *is_whole = record->sync.to_run->len == 0;
    if (count > 0)
        term_say("run %s has your edits of %d file%s", record->id, count, text_plural(count));
    else if (*is_whole)
        term_say("you have no new edit for run %s", record->id);
    g_autofree char *kept = state_run_path(state, record->id, CARRY_REPLACED_DIR);
    if (forced && g_file_test(kept, G_FILE_TEST_IS_DIR))
        term_say("the run's files that were replaced are in %s", kept);
    g_auto(GStrv) waiting = summary_describe_waiting(record, true);
    for (char **line = waiting; *line; line++)
        term_say("%s", *line);
    return true;
}

static bool check_is_live(const Record *record, GError **error)
{
    return !record_has_ended(record) ||
           fail(error, "run %s has ended; a new run starts with your edits", record->id);
}

int command_sync(char ***argv)
{
    gboolean as_json = FALSE, live = FALSE, stop = FALSE, force = FALSE;
    const GOptionEntry entries[] = {{"live", 0, 0, G_OPTION_ARG_NONE, &live,
                                     "From now on, carry edits both ways as they are made", NULL},
                                    {"stop", 0, 0, G_OPTION_ARG_NONE, &stop, "End --live", NULL},
                                    {"force", 0, 0, G_OPTION_ARG_NONE, &force,
                                     "Where the run has another version, give it yours", NULL},
                                    {"json", 0, 0, G_OPTION_ARG_NONE, &as_json,
                                     "Print the run's record as JSON afterwards", NULL},
                                    {NULL}};
    g_auto(ChosenRun) run = {.as_stored = true, .takes_paths = true, .needs_live = true};
    if (!chosen_run_open(&run, argv, "Carries your new edits into a run that is still going.",
                         entries))
        return EXIT_USAGE;
    g_auto(RunConnection) awake = RUN_CONNECTION_CLOSED;
    if (record_is_open_thread(run.record) && !stop &&
        !thread_start_connect(&awake, run.state, run.id))
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) forced = NULL;
    if (live + stop + force > 1)
        error_set(&error, "give only one of --live, --stop and --force");
    else if (run.paths && !force)
        error_set(&error, "paths go with --force; without it, all your edits are carried in");
    else if (force && run.paths && run.record->repository.path)
        forced =
            selection_parse(run.record->repository.path, (const char *const *)run.paths, &error);
    else if (force)
        forced = g_strdupv((char *[]){"", NULL});
    AUTO_CLOSE int lock = -1;
    g_autoptr(Record) record = error ? NULL : record_load_locked(run.state, run.id, &lock, &error);
    bool is_whole = true;
    if (!record || !check_is_live(record, &error) || !carry_check_possible(record, &error) ||
        !(live || stop ? set_live(run.state, record, live, &error)
                       : carry_once(run.state, record, forced, &is_whole, &error))) {
        term_say("%s", error->message);
        return EXIT_USAGE;
    }
    close_fd(&lock);
    if (as_json)
        layout_print_record(record);
    return is_whole ? 0 : 1;
}
