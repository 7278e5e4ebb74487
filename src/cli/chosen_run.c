#include "cli/chosen_run.h"

#include "base/fd.h"
#include "cli/command.h"
#include "cli/ui.h"
#include "run/record.h"
#include "run/recovery.h"
#include "run/thread.h"

/* Ahead of the sweep, which would give it only a moment. What the run printed can be read even if
 * this fails, so a failure ends the command only if the record still says "running". */
static bool recover(ChosenRun *run, const char *word)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *state = state_dir(NULL),
                    *id = state ? record_resolve(state, word, NULL) : NULL;
    if (!id || recovery_finish(state, id, &run->progress.observer, &run->was_recovered, &error))
        return true;
    ui_say("%s", error->message);
    g_autoptr(json_t) record = record_load(state, id, NULL);
    return record && !record_status_is(record, STATUS_RUNNING) && !run->as_stored;
}

bool chosen_run_open(ChosenRun *run, char ***argv, const char *summary, const GOptionEntry *entries)
{
    if (!command_parse(argv, "[RUN|last]", summary, entries))
        return false;
    if (g_strv_length(*argv) > 2) {
        ui_say("`postern %s` takes one run", (*argv)[0]);
        return false;
    }
    return chosen_run_find(run, (*argv)[1] ?: "last");
}

bool chosen_run_find(ChosenRun *run, const char *word)
{
    progress_init(&run->progress, false);
    if (!recover(run, word) || !(run->state = progress_open_state(&run->progress)))
        return false;
    g_autoptr(GError) error = NULL;
    g_autofree char *id = record_resolve(run->state, word, &error);
    run->record = id ? record_load(run->state, id, &error) : NULL;
    if (record_is_open_thread(run->record) && !run->as_stored) {
        json_decref(run->record);
        run->record =
            thread_settle(run->state, id, NULL, &run->progress.observer, &run->lock, &error);
        run->is_locked = true;
    }
    if (!run->record) {
        ui_say("%s", error->message);
        return false;
    }
    run->id = json_get_string(run->record, "id");
    return true;
}

void chosen_run_unlock(ChosenRun *run)
{
    if (run->is_locked)
        close_fd(&run->lock);
}

void chosen_run_clear(ChosenRun *run)
{
    chosen_run_unlock(run);
    g_free(run->state);
    json_decref(run->record);
}
