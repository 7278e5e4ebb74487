/* `postern rm`: removes the runs that are named, or those of some age. */
#include "base/units.h"
#include "cache/installed.h"
#include "cli/commands.h"
#include "state/cleanup.h"
#include "state/record_file.h"
#include "state/run_lookup.h"
#include "state/run_names.h"
#include "term/print.h"

#include <sys/stat.h>

typedef struct {
    char *older_than;
    gboolean all;
    gboolean force;
    gboolean dry_run;
    gboolean as_json;
    char *state;
    json_t *removed; /* the ids so far */
    json_t *spared;  /* the ids of old runs that hold work */
    bool has_failed;
} Removal;

static void removal_clear(Removal *removal)
{
    g_free(removal->older_than);
    g_free(removal->state);
    json_decref(removal->removed);
    json_decref(removal->spared);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Removal, removal_clear)

static void report_failure(Removal *removal, const GError *error)
{
    term_say("%s", error->message);
    removal->has_failed = true;
}

/* `name` is the run's, or NULL. */
static void remove_run(Removal *removal, const char *id, const char *name)
{
    g_autoptr(GError) error = NULL;
    if (!removal->dry_run) {
        if (!cleanup_run(removal->state, id, &error)) {
            report_failure(removal, error);
            return;
        }
        run_name_forget(removal->state, id, name);
        if (!installed_remove(removal->state, id, &error))
            report_failure(removal, error);
    }
    json_array_append_new(removal->removed, json_string(id));
    if (!removal->as_json)
        term_say("%s run %s", removal->dry_run ? "would remove" : "removed", id);
}

static void remove_named(Removal *removal, const char *word)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *id = run_lookup(removal->state, word, &error);
    if (!id) {
        report_failure(removal, error);
        return;
    }
    g_autoptr(Record) record = record_load(removal->state, id, NULL);
    g_autofree char *name = g_strdup(record ? record->name : NULL);
    remove_run(removal, id, name);
    g_autofree char *earlier = run_name_find(removal->state, word);
    if (earlier && !g_str_equal(earlier, id) && !removal->as_json)
        term_say("%s now means the earlier run %s", word, earlier);
}

/* When the run ended, in seconds since 1970; G_MAXINT64 if that is not known. A thread's duration
 * leaves out its idle time, but its record is written when it is stopped. */
static gint64 end_time(const char *state, const Record *record)
{
    g_autofree char *path = state_run_path(state, record->id, RUN_RECORD);
    struct stat info;
    if (record_is_thread(record) || record->duration_ms < 0)
        return stat(path, &info) == 0 ? info.st_mtime : G_MAXINT64;
    g_autoptr(GDateTime) started = g_date_time_new_from_iso8601(record->started, NULL);
    return started ? g_date_time_to_unix(started) + record->duration_ms / 1000 : G_MAXINT64;
}

/* Whether the run may have the only copy of some work. Postern does not know which of the kept
 * results the user has taken. */
static bool holds_work(const Record *record, bool is_delivered)
{
    return (record->tip && !is_delivered) || record->held_back->len > 0 || record->unchecked_dir ||
           record->kept->len > 0;
}

/* Whether the run's change was delivered, by the run or by a follow-up that took it over. The runs
 * come newest first, and `passed_on` has the ids of those that a delivered one follows up. */
static bool was_delivered(const Record *record, GHashTable *passed_on)
{
    bool is_delivered = record->applied || record->branch || record_is_published(record) ||
                        g_hash_table_contains(passed_on, record->id);
    if (is_delivered && record->continues)
        g_hash_table_add(passed_on, g_strdup(record->continues));
    return is_delivered;
}

static void remove_old(Removal *removal, uint64_t age_ms)
{
    gint64 latest = (g_get_real_time() / 1000 - (gint64)age_ms) / 1000;
    g_auto(RunScope) scope = removal->all ? (RunScope){0} : run_scope_here();
    g_auto(GStrv) ids = state_list(removal->state, "runs");
    g_autoptr(GHashTable) passed_on = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (char **id = ids; *id; id++) {
        g_autoptr(Record) record = record_load(removal->state, *id, NULL);
        bool is_delivered = record && was_delivered(record, passed_on);
        if (!record || !run_scope_has(&scope, record) || !record_has_ended(record) ||
            end_time(removal->state, record) > latest)
            continue;
        if (removal->force || !holds_work(record, is_delivered)) {
            remove_run(removal, *id, record->name);
            continue;
        }
        json_array_append_new(removal->spared, json_string(*id));
        if (!removal->as_json)
            term_say("left run %s, which has work that was never applied", *id);
    }
    size_t spared = json_array_size(removal->spared);
    if (!removal->as_json && spared > 0)
        term_say("to remove %s too, add --force", spared == 1 ? "that run" : "those runs");
    else if (!removal->as_json && json_array_size(removal->removed) == 0 && !removal->has_failed)
        term_say("no run %sended that long ago", scope.top ? "of this repository " : "");
}

static bool check_usage(const Removal *removal, char **words, uint64_t *age_ms, GError **error)
{
    if (removal->older_than && *words)
        return fail(error, "name runs or give --older-than, and not both");
    if (removal->older_than)
        return units_parse_duration(removal->older_than, age_ms, error);
    if (removal->all || removal->force)
        return fail(error, "--%s goes with --older-than", removal->all ? "all" : "force");
    return *words || fail(error, "name the run to remove, such as `postern rm last`");
}

int command_rm(char ***argv)
{
    g_auto(Removal) removal = {.removed = json_array(), .spared = json_array()};
    const GOptionEntry entries[] = {
        {"older-than", 0, 0, G_OPTION_ARG_STRING, &removal.older_than,
         "Remove this repository's runs that ended this long ago", "7d"},
        {"all", 0, 0, G_OPTION_ARG_NONE, &removal.all, "Old runs of other repositories too", NULL},
        {"force", 0, 0, G_OPTION_ARG_NONE, &removal.force,
         "Old runs with work that was never applied too", NULL},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &removal.dry_run, "Only say what would be removed",
         NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &removal.as_json,
         "Print the ids of the removed runs as JSON", NULL},
        {NULL}};
    if (!command_parse(argv, "RUN...|last",
                       "Removes runs, with their change sets and all else that they kept.",
                       entries))
        return EXIT_USAGE;
    /* Interrupted runs are not recovered first: that could spend time on the very run to be
     * removed. */
    g_autoptr(GError) error = NULL;
    uint64_t age_ms = 0;
    if (!check_usage(&removal, *argv + 1, &age_ms, &error) ||
        !(removal.state = state_dir(&error))) {
        term_say("%s", error->message);
        return EXIT_USAGE;
    }
    if (removal.older_than)
        remove_old(&removal, age_ms);
    for (char **word = *argv + 1; *word; word++)
        remove_named(&removal, *word);
    g_autoptr(json_t) result = json_pack("{s:O, s:O*}", "removed", removal.removed, "left",
                                         removal.older_than ? removal.spared : NULL);
    if (removal.as_json)
        term_print_json(result);
    return removal.has_failed ? EXIT_USAGE : 0;
}
