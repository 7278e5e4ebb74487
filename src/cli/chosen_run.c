#include "cli/chosen_run.h"

#include "base/fd.h"
#include "base/tree.h"
#include "change/live_change.h"
#include "change/recovery.h"
#include "cli/live_run.h"
#include "state/record_file.h"
#include "state/run_lookup.h"
#include "summary/sync.h"
#include "term/command.h"
#include "term/print.h"
#include "workspace/location.h"

enum {
    MOVED_SEARCH_MAX = 200
};

static bool is_of_another_directory(const Record *record)
{
    const RunRepository *described = &record->repository;
    g_autofree char *cwd = getcwd(NULL, 0);
    return cwd && described->path && !described->mirror_of && !path_is_within(cwd, described->path);
}

/* Returns the newest run of the current repository from before the repository was moved or
 * renamed, or NULL. The records of such runs have the old path. */
static Record *find_run_of_moved_repository(const char *state)
{
    g_auto(GStrv) ids = state_list(state, "runs");
    g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; ids[i] && i < MOVED_SEARCH_MAX; i++) {
        g_autoptr(Record) record = record_load(state, ids[i], NULL);
        if (record && is_of_another_directory(record) && record->purpose != PURPOSE_SETUP &&
            g_hash_table_add(tried, g_strconcat(record->repository.path, "\n",
                                                record->repository.identity, NULL)) &&
            location_is_here(&record->repository))
            return g_steal_pointer(&record);
    }
    return NULL;
}

/* Returns the id of the run that `word` names. */
static char *resolve(const char *state, const char *word, GError **error)
{
    g_autofree char *id = run_lookup(state, word, error);
    g_autoptr(Record) record =
        id && g_str_equal(word, "last") ? record_load(state, id, NULL) : NULL;
    g_autoptr(Record) moved =
        record && is_of_another_directory(record) ? find_run_of_moved_repository(state) : NULL;
    return g_strdup(moved ? moved->id : id);
}

/* Recovers the run if it was interrupted. This comes before recovery_sweep(), which would allow
 * the run only a moment. The run's output can be read even if recovery fails, so a failure ends
 * the command only if the record still says "running", or if the command asked for the record as
 * stored. */
static bool recover(ChosenRun *run, const char *id)
{
    g_autoptr(GError) error = NULL;
    if (recovery_finish(run->state, id, &run->progress.observer, &run->was_recovered, &error))
        return true;
    term_say("%s", error->message);
    g_autoptr(Record) record = record_load(run->state, id, NULL);
    return record && !record_status_is(record, STATUS_RUNNING) && !run->as_stored;
}

bool chosen_run_open(ChosenRun *run, char ***argv, const char *summary, const GOptionEntry *entries)
{
    if (run->takes_paths)
        run->paths = command_take_rest(*argv);
    if (!command_parse(argv, run->takes_paths ? "[RUN|last] [-- PATH...]" : "[RUN|last]", summary,
                       entries))
        return false;
    if (g_strv_length(*argv) > 2) {
        term_say("`postern %s` takes only one run%s", (*argv)[0],
                 run->takes_paths ? "; paths go after `--`" : "");
        return false;
    }
    if ((*argv)[1] || !run->needs_live)
        return chosen_run_find(run, (*argv)[1] ?: "last");
    g_autoptr(GError) error = NULL;
    g_autofree char *state = state_dir(&error);
    g_autoptr(Record) live = state ? live_run_find(state, true, &error) : NULL;
    if (!live)
        term_say("%s", error->message);
    return live && chosen_run_find(run, live->id);
}

bool chosen_run_find(ChosenRun *run, const char *word)
{
    progress_init(&run->progress, false);
    g_autoptr(GError) error = NULL;
    if (!(run->state = state_dir(&error))) {
        term_say("%s", error->message);
        return false;
    }
    g_autofree char *id = resolve(run->state, word, NULL);
    if (id && !recover(run, id))
        return false;
    recovery_sweep(run->state, &run->progress.observer);
    run->record = id ? record_load(run->state, id, NULL) : NULL;
    if (!run->record) {
        /* Recovery removes runs that died before they had a record, so `word` may now mean another
         * run. If it does not, this attempt gives the error. */
        g_free(id);
        id = resolve(run->state, word, &error);
        run->record = id ? record_load(run->state, id, &error) : NULL;
    }
    if (run->record && !record_has_ended(run->record) && !record_is_unsettled(run->record) &&
        !run->as_stored) {
        record_free(run->record);
        run->record =
            live_change_collect(run->state, id, NULL, &run->progress.observer, &run->lock, &error);
        run->is_locked = true;
    }
    if (!run->record) {
        term_say("%s", error->message);
        return false;
    }
    g_autofree char *busy =
        run->is_locked && !run->shows_summary ? summary_describe_being_written(run->record) : NULL;
    if (busy)
        term_say("%s", busy);
    run->id = run->record->id;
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
    g_strfreev(run->paths);
    g_free(run->state);
    record_free(run->record);
}
