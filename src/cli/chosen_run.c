#include "cli/chosen_run.h"

#include "base/fd.h"
#include "base/tree.h"
#include "change/recovery.h"
#include "state/record.h"
#include "term/command.h"
#include "term/print.h"
#include "thread/thread.h"
#include "workspace/location.h"

enum {
    MOVED_SEARCH_MAX = 200
};

static void take_paths(ChosenRun *run, char **argv)
{
    while (*argv && !g_str_equal(*argv, "--"))
        argv++;
    if (*argv && argv[1])
        run->paths = g_strdupv(argv + 1);
    for (; *argv; argv++)
        g_clear_pointer(argv, g_free);
}

static bool is_of_another_directory(const json_t *record)
{
    const json_t *described = json_object_get(record, "repository");
    g_autofree char *cwd = getcwd(NULL, 0);
    return cwd && json_get_string(described, "path") && !json_get_string(described, "mirror_of") &&
           !path_is_within(cwd, json_get_string(described, "path"));
}

/* No run names the current directory, but its repository may have had runs under another name. */
static json_t *find_before_move(const char *state)
{
    g_auto(GStrv) ids = state_list(state, "runs");
    g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; ids[i] && i < MOVED_SEARCH_MAX; i++) {
        g_autoptr(json_t) record = record_load(state, ids[i], NULL);
        const json_t *described = json_object_get(record, "repository");
        if (is_of_another_directory(record) && !json_member_is(record, "purpose", "setup") &&
            g_hash_table_add(tried, g_strconcat(json_get_text(described, "path"), "\n",
                                                json_get_text(described, "identity"), NULL)) &&
            location_is_here(described))
            return g_steal_pointer(&record);
    }
    return NULL;
}

static char *resolve(const char *state, const char *word, GError **error)
{
    g_autofree char *id = record_resolve(state, word, error);
    g_autoptr(json_t) record =
        id && g_str_equal(word, "last") ? record_load(state, id, NULL) : NULL;
    g_autoptr(json_t) moved = is_of_another_directory(record) ? find_before_move(state) : NULL;
    return g_strdup(moved ? json_get_string(moved, "id") : id);
}

/* Ahead of the sweep, which would give it only a moment. What the run printed can be read even if
 * this fails, so a failure ends the command only if the record still says "running". */
static bool recover(ChosenRun *run, const char *word)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *state = state_dir(NULL), *id = state ? resolve(state, word, NULL) : NULL;
    if (!id || recovery_finish(state, id, &run->progress.observer, &run->was_recovered, &error))
        return true;
    term_say("%s", error->message);
    g_autoptr(json_t) record = record_load(state, id, NULL);
    return record && !record_status_is(record, STATUS_RUNNING) && !run->as_stored;
}

bool chosen_run_open(ChosenRun *run, char ***argv, const char *summary, const GOptionEntry *entries)
{
    if (run->takes_paths)
        take_paths(run, *argv);
    if (!command_parse(argv, run->takes_paths ? "[RUN|last] [-- PATH...]" : "[RUN|last]", summary,
                       entries))
        return false;
    if (g_strv_length(*argv) > 2) {
        term_say("`postern %s` takes one run%s", (*argv)[0],
                 run->takes_paths ? "; paths go after `--`" : "");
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
    g_autofree char *id = resolve(run->state, word, &error);
    run->record = id ? record_load(run->state, id, &error) : NULL;
    if (record_is_open_thread(run->record) && !run->as_stored) {
        json_decref(run->record);
        run->record =
            thread_settle(run->state, id, NULL, &run->progress.observer, &run->lock, &error);
        run->is_locked = true;
    }
    if (!run->record) {
        term_say("%s", error->message);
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
    g_strfreev(run->paths);
    g_free(run->state);
    json_decref(run->record);
}
