/* Before an apply changes any file, it writes a journal with the files' earlier content and the
 * record's earlier fields (state/undo_log.h). An undo takes the latest journal and, under the lock
 * on the work tree:
 *
 *   1. puts a mark that names the journal in its own scratch directory;
 *   2. restores the files (work_tree/restore.h);
 *   3. restores the record, and the records of the runs that continue this one;
 *   4. removes the journal, and then the mark.
 *
 * Each step can be repeated, and step 2 leaves alone a file that is already as it was before. So
 * the same code finishes a killed undo and rolls back a killed apply, once recovery finds the mark.
 *
 * For a run on several repositories, conflicts are looked for in all before any is changed. */
#include "change/undo.h"

#include "base/fd.h"
#include "base/text.h"
#include "change/commits/merge.h"
#include "change/work_tree/restore.h"
#include "state/cleanup.h"
#include "state/record_file.h"
#include "state/undo_log.h"
#include "workspace/location.h"

typedef struct {
    const char *state;
    const Scratch *scratch;
    const Observer *observer;
    bool force;
    bool only_check; /* look for conflicts, and change nothing */
    /* the mark of the killed command that is being cleaned up after; or NULL */
    const Pending *killed;
} Undo;

/* Returns the records of the runs that continue `record`, directly or not, and count its
 * `applied_tip` as applied. They must be updated too, or their next apply would leave out what the
 * undo takes away. Fails if one is still going, or has been applied itself. */
static GPtrArray *list_continuations(const char *state, const Record *record, GError **error)
{
    const char *id = record->id, *tip = record->applied_tip;
    g_autoptr(GPtrArray) continuations =
        g_ptr_array_new_with_free_func((GDestroyNotify)record_free);
    g_auto(GStrv) ids = tip ? state_list(state, "runs") : NULL;
    g_autoptr(json_t) chain = json_pack("[s]", id);
    for (size_t i = ids ? g_strv_length(ids) : 0; i-- > 0;) {
        g_autofree char *pack = undo_log_pack_path(state, ids[i], tip);
        g_autoptr(Record) later = access(pack, F_OK) == 0 ? record_load(state, ids[i], NULL) : NULL;
        if (!later || !json_has_string(chain, later->continues ?: ""))
            continue;
        if (record_status_is(later, STATUS_RUNNING) || undo_log_count(state, ids[i]) > 0) {
            error_set_as(ERROR_CONFLICT, error,
                         record_status_is(later, STATUS_RUNNING)
                             ? "run %s continues run %s, and is still going; wait for run %s to end"
                             : "run %s continues run %s, and was applied too; undo it first: "
                               "postern undo %s",
                         ids[i], id, ids[i]);
            return NULL;
        }
        json_array_append_new(chain, json_string(ids[i]));
        g_ptr_array_add(continuations, g_steal_pointer(&later));
    }
    return g_steal_pointer(&continuations);
}

static bool put_records_back(const char *state, Record *record, const Record *before,
                             const GPtrArray *continuations, bool ends_live, GError **error)
{
    g_autoptr(Record) restored = record_copy(record);
    undo_log_put_back(state, restored, before);
    /* Otherwise --live would apply the same again. */
    restored->sync.live &= !ends_live;
    for (guint i = 0; i < continuations->len; i++)
        if (!undo_log_inherit(state, restored, continuations->pdata[i], error) ||
            !record_save(state, continuations->pdata[i], error))
            return false;
    return record_save(state, restored, error);
}

static bool is_live_journal(const char *state, const char *id, unsigned number)
{
    g_autofree char *path = undo_log_path(state, id, number);
    g_autoptr(Journal) journal = journal_read(path, NULL);
    return journal && undo_log_is_live(journal->note);
}

static void tell(const Undo *undo, const char *id, unsigned number, const Restore *restore,
                 Entries *restored)
{
    const Observer *observer = undo->observer;
    const char *root = restore->install->root;
    int count = g_tree_nnodes(restored);
    g_autofree char *edited = merger_name_paths(restore->edited);
    if (!undo->killed)
        observer_say(observer, NOTICE_WARNING, "undid the apply of run %s: %d file%s%s in %s", id,
                     count, text_plural(count),
                     restore->journal->move.ref ? " and its commits" : "", root);
    else if (undo->killed->kind == PENDING_APPLY)
        observer_say(observer, NOTICE_WARNING,
                     "an apply of run %s was killed halfway, and is now rolled back in %s\n"
                     "to try again: postern apply %s",
                     id, root, id);
    else
        observer_say(observer, NOTICE_WARNING,
                     "an undo of run %s was killed halfway, and is now finished in %s", id, root);
    if (*edited)
        observer_say(observer, NOTICE_WARNING, "your edited files are kept as %s", edited);
    if (number > 1 && !undo->killed)
        observer_say(observer, NOTICE_WARNING,
                     "to undo the apply before that one too: postern undo %s", id);
}

/* What the journals that one undo reverses have in common. */
typedef struct {
    Install *install;
    Entries *restored;
    Entries *edited; /* see Restore */
    bool goes_on;    /* this apply and the one before it are of --live, and count as one */
} Reversal;

static bool reverse(const Undo *undo, const char *id, Reversal *reversal, unsigned number,
                    GError **error)
{
    g_autoptr(Record) record = record_load(undo->state, id, error);
    g_autofree char *path = undo_log_path(undo->state, id, number);
    g_autoptr(Journal) journal = record ? journal_read(path, error) : NULL;
    g_autoptr(Record) before = journal ? record_from_part(journal->note, error) : NULL;
    if (!before)
        return false;
    bool moves_tip = g_strcmp0(record->applied_tip, before->applied_tip) != 0;
    g_autoptr(GPtrArray) continuations =
        moves_tip ? list_continuations(undo->state, record, error) : g_ptr_array_new();
    g_autofree char *command = g_strconcat("postern undo ", id, NULL);
    Restore restore = {journal,     reversal->install, undo->scratch->path,       command,
                       undo->force, undo->only_check,  .edited = reversal->edited};
    if (!continuations || undo->only_check)
        return continuations && restore_journal(&restore, error);
    PendingKind kind = undo->force ? PENDING_FORCED_UNDO : PENDING_UNDO;
    bool done =
        (undo->killed || undo_log_mark(undo->scratch, id, number, kind, error)) &&
        restore_journal(&restore, error) &&
        put_records_back(undo->state, record, before, continuations, !undo->killed, error) &&
        journal_remove(path, error);
    undo_log_unmark(undo->scratch);
    for (guint i = 0; i < journal->files->len; i++)
        entries_set(reversal->restored, g_array_index(journal->files, JournalFile, i).path,
                    &(Entry){0});
    reversal->goes_on = done && !undo->killed && undo_log_is_live(journal->note) &&
                        is_live_journal(undo->state, id, number - 1);
    if (done && !undo->killed && record->sync.live && !record_has_ended(record))
        observer_say(undo->observer, NOTICE_WARNING,
                     "--live has ended; to start it again: postern sync --live %s", id);
    if (done && !reversal->goes_on)
        tell(undo, id, number, &restore, reversal->restored);
    return done;
}

/* Looks for conflicts in all the applies of --live that end with journal `latest`. */
static bool check_live(const Undo *undo, const char *id, Install *install, unsigned latest,
                       GError **error)
{
    g_autoptr(GHashTable) preview = restore_new_preview();
    g_autofree char *command = g_strconcat("postern undo ", id, NULL);
    for (unsigned number = latest; is_live_journal(undo->state, id, number); number--) {
        g_autofree char *path = undo_log_path(undo->state, id, number);
        g_autoptr(Journal) journal = journal_read(path, error);
        Restore restore = {
            journal, install, undo->scratch->path, command, .only_check = true, .preview = preview};
        bool is_clean = journal && restore_journal(&restore, error);
        install_forget_steps(install);
        if (!is_clean)
            return false;
    }
    return true;
}

static bool reverse_from(const Undo *undo, const char *id, Install *install, unsigned latest,
                         GError **error)
{
    g_autoptr(Entries) restored = entries_new();
    g_autoptr(Entries) edited = entries_new();
    Reversal reversal = {install, restored, edited};
    unsigned number = latest;
    for (; reverse(undo, id, &reversal, number, error); number--) {
        if (!reversal.goes_on)
            return true;
        install_forget_steps(install);
    }
    return number < latest &&
           fail_prefix(error,
                       "the last %u of the applies of --live are undone; for the one before them, ",
                       latest - number);
}

static bool undo_latest(const Undo *undo, const char *id, GError **error)
{
    AUTO_CLOSE int lock = -1;
    g_autoptr(Record) record = record_load_locked(undo->state, id, &lock, error);
    g_autofree char *root = record ? location_find(&record->repository, error) : NULL;
    g_autoptr(Install) install = root ? install_open(root, id, error) : NULL;
    if (!install)
        return false;
    unsigned number = undo_log_count(undo->state, id);
    if (number > 0 && (!undo->killed || number == undo->killed->number))
        return (undo->killed || undo->force || check_live(undo, id, install, number, error)) &&
               reverse_from(undo, id, install, number, error);
    /* With no journal, an apply had changed nothing yet, or an undo had changed everything. */
    if (undo->killed && undo->killed->kind == PENDING_APPLY)
        observer_say(undo->observer, NOTICE_WARNING,
                     "an apply of run %s was killed before it changed any file", id);
    return install_remove_temp_dir(install, error);
}

/* Returns the ids of the records that have an apply to undo, among the run's own and those of its
 * further repositories, in the reverse of the order in which they are applied. */
static char **list_applied(const char *state, const char *id, GError **error)
{
    g_autoptr(Record) record = record_load(state, id, error);
    if (!record)
        return NULL;
    char **parts = record->parts;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (size_t i = g_strv_length(parts); i-- > 0;)
        if (undo_log_count(state, parts[i]) > 0)
            g_strv_builder_add(builder, parts[i]);
    if (undo_log_count(state, id) > 0)
        g_strv_builder_add(builder, id);
    g_auto(GStrv) ids = g_strv_builder_end(builder);
    if (ids[0])
        return g_steal_pointer(&ids);
    if (record->applied)
        error_set(error, "run %s was applied by an earlier Postern, which kept nothing to undo",
                  id);
    else
        error_set(error, "run %s has no apply to undo", id);
    return NULL;
}

bool undo_run(const char *state, const char *id, bool force, const Observer *observer,
              GError **error)
{
    g_auto(GStrv) ids = list_applied(state, id, error);
    g_autoptr(Scratch) scratch = ids ? scratch_create(state, error) : NULL;
    if (!scratch)
        return false;
    Undo undo = {state, scratch, observer, force, .only_check = true};
    bool done = true;
    /* The first needs no separate check: if it conflicts, nothing has been changed yet. */
    for (char **each = ids + 1; done && *each; each++)
        done = undo_latest(&undo, *each, error);
    undo.only_check = false;
    for (char **each = ids; done && *each; each++)
        done = undo_latest(&undo, *each, error);
    /* If the directory cannot be removed now, the next command's recovery removes it. */
    cleanup_scratch(scratch, NULL, NULL, NULL);
    return done;
}

void undo_recover(const char *state, const Scratch *scratch, const Observer *observer)
{
    Pending killed;
    g_autoptr(GError) error = NULL;
    if (!undo_log_find_mark(scratch, &killed))
        return;
    Undo undo = {state, scratch, observer, killed.kind == PENDING_FORCED_UNDO, .killed = &killed};
    if (!undo_latest(&undo, killed.id, &error))
        observer_say(observer, NOTICE_WARNING,
                     "an %s of run %s was killed halfway, and its files are not all back yet: %s\n"
                     "to try again: postern undo %s",
                     killed.kind == PENDING_APPLY ? "apply" : "undo", killed.id, error->message,
                     killed.id);
    undo_log_unmark(scratch);
}

/* Returns the time of the run's latest apply that can be undone, or 0 if there is none. */
static gint64 last_apply_ns(const char *state, const char *id)
{
    g_autofree char *path = undo_log_path(state, id, undo_log_count(state, id));
    struct stat status;
    return stat(path, &status) == 0 ? status.st_mtim.tv_sec * 1000000000LL + status.st_mtim.tv_nsec
                                    : 0;
}

char *undo_find_last(const char *state, GError **error)
{
    g_auto(GStrv) ids = state_list(state, "runs");
    g_autofree char *top = location_current_top();
    char *found = NULL;
    gint64 found_ns = 0;
    for (char **id = ids; *id; id++) {
        gint64 time_ns = last_apply_ns(state, *id);
        g_autoptr(Record) record = time_ns > found_ns ? record_load(state, *id, NULL) : NULL;
        if (!record || (top && !location_is_here(&record->repository)))
            continue;
        g_free(found);
        found = g_strdup(record->part_of ?: *id);
        found_ns = time_ns;
    }
    if (!found)
        error_set(error, "there is no apply to undo%s", top ? " in this repository" : "");
    return found;
}
