#include "change/synced_base.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"
#include "change/commits/versions.h"
#include "change/work_tree/applied.h"
#include "state/record_file.h"
#include "state/undo_log.h"
#include "workspace/store/synced_view.h"

#include <fcntl.h>

#define MESSAGE "Uncommitted changes that were carried into the run\n"

bool synced_base_open(SyncedBase *synced, const char *scratch_dir, const char *more_objects,
                      GError **error)
{
    const Record *record = synced->record;
    ChangeSet changes = {.repository = &record->repository,
                         .tip = record->repository.base,
                         .scratch_dir = scratch_dir,
                         .more_objects = more_objects};
    const char *tip = record->applied_tip;
    g_autofree char *pack = tip ? undo_log_pack_path(synced->state, record->id, tip) : NULL;
    synced->before = entries_new();
    synced->after = entries_new();
    return (synced->merger = merger_open(&changes, error)) &&
           (synced->ancestor =
                applied_start(synced->merger, &(Applied){tip, record->applied_from, pack}, error));
}

void synced_base_clear(SyncedBase *synced)
{
    g_clear_pointer(&synced->merger, merger_free);
    g_free(synced->ancestor);
    g_clear_pointer(&synced->before, g_tree_unref);
    g_clear_pointer(&synced->after, g_tree_unref);
}

/* Makes a commit on `parent` with the files of `files` and the `edits`, and stores it in the run's
 * own view. */
static char *store_commit(const SyncedBase *synced, const char *parent, const char *files,
                          Entries *edits, GError **error)
{
    const Merger *merger = synced->merger;
    g_autofree char *id = merger_commit_private(merger, parent, files, edits, MESSAGE, error);
    AUTO_CLOSE int pack_fd = id ? file_open_nameless(merger->scratch_dir, error) : -1;
    g_autofree char *revisions =
        g_strdup_printf("%s\n^%s\n^%s^{tree}\n", id ?: "", parent ?: merger->base, merger->base);
    return pack_fd >= 0 && merger_write_pack(merger, revisions, pack_fd, error) &&
                   lseek(pack_fd, 0, SEEK_SET) == 0 &&
                   synced_view_add(synced->record->repository.store, &merger->git, pack_fd, error)
               ? g_steal_pointer(&id)
               : NULL;
}

bool synced_base_begin(const SyncedBase *synced, GError **error)
{
    Record *record = synced->record;
    if (!record->sync.first_store) {
        char *view = synced_view_make(record->repository.store, record->id, error);
        if (!view)
            return false;
        record->sync.first_store = record->repository.store;
        record->repository.store = view;
    }
    g_free(record->sync.pending);
    record->sync.pending =
        store_commit(synced, synced->merger->base, synced->ancestor, synced->after, error);
    return record->sync.pending && record_save(synced->state, record, error);
}

/* Adds `versions` to the list whose last commit is *chain. */
static bool remember(const SyncedBase *synced, char **chain, Entries *versions, GError **error)
{
    if (g_tree_nnodes(versions) == 0)
        return true;
    g_autofree char *id =
        store_commit(synced, *chain, merger_or_empty(synced->merger, *chain), versions, error);
    if (id)
        codec_set_text(chain, id);
    return id != NULL;
}

/* What the user's edits do to the base. */
typedef struct {
    Entries *in_base;     /* the base's entry at each edited path */
    Entries *uncommitted; /* the paths at which the base differs from the user's first HEAD */
    Versions *taken_out;  /* the run's versions that the user withdrew before now */
    Entries *edits;
    Entries *earlier; /* these two are for the record's lists of the same names */
    Entries *withdrawn;
} BaseChange;

static void base_change_clear(BaseChange *change)
{
    Entries *all[] = {change->in_base, change->uncommitted, change->edits, change->earlier,
                      change->withdrawn};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        g_tree_unref(all[i]);
    g_clear_pointer(&change->taken_out, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BaseChange, base_change_clear)

/* The base cannot have the user's edit without the run's work if they edited what the run wrote, or
 * if they bring back work of the run's that they had taken out. The file is then noted as mixed. */
static bool add_to_base(const SyncedBase *synced, BaseChange *change, const char *path,
                        const Entry *after, GError **error)
{
    const Merger *merger = synced->merger;
    const Entry *before = entries_get(synced->before, path),
                *in_base = entries_get(change->in_base, path);
    MergeFile file = {before, in_base, after, MERGE_STRICT};
    Entry result;
    bool clean, is_merged = true, is_back;
    if (!merger_merge_file(merger, &file, &result, &clean, error))
        return false;
    file.style = MERGE_THEIRS;
    if (!clean && !merger_merge_file(merger, &file, &result, &is_merged, error))
        return false;
    result = is_merged ? result : *after;
    if (!versions_find_line(merger, change->taken_out, path, in_base, &result, &is_back, error))
        return false;
    char ***mixed = &synced->record->sync.mixed;
    g_autofree char *name = g_utf8_make_valid(path, -1);
    if ((!clean || is_back) && !g_strv_contains((const char *const *)*mixed, name))
        codec_add_text(mixed, name);

    bool is_same = entry_equal(&result, in_base);
    if (before->mode && !entry_equal(before, in_base) && (is_same || entry_equal(&result, after)))
        entries_set(change->withdrawn, path, before);
    if (!is_same && in_base->mode && g_tree_lookup(change->uncommitted, path))
        entries_set(change->earlier, path, in_base);
    if (!is_same)
        entries_set(change->edits, path, &result);
    return true;
}

static Entries *find_edits_to_base(const SyncedBase *synced, Entries *taken, GError **error)
{
    const Merger *merger = synced->merger;
    RunSync *sync = &synced->record->sync;
    g_auto(BaseChange) change = {
        entries_new(), entries_new(), versions_read(merger, sync->withdrawn, error),
        entries_new(), entries_new(), entries_new()};
    entries_add_all(change.in_base, synced->before);
    if (!change.taken_out ||
        !entries_diff(&merger->git, synced->ancestor, merger->base, NULL, change.in_base, error) ||
        !entries_diff(&merger->git, merger_or_empty(merger, merger->head), merger->base, NULL,
                      change.uncommitted, error))
        return NULL;
    ENTRIES_FOREACH (node, taken)
        if (!add_to_base(synced, &change, g_tree_node_key(node), g_tree_node_value(node), error))
            return NULL;
    return remember(synced, &sync->earlier, change.earlier, error) &&
                   remember(synced, &sync->withdrawn, change.withdrawn, error)
               ? g_tree_ref(change.edits)
               : NULL;
}

static bool advance_ancestor(const SyncedBase *synced, const char *base, Entries *taken,
                             GError **error)
{
    Merger moved = *synced->merger;
    moved.base = moved.from = base;
    g_autofree char *pack = g_build_filename(moved.scratch_dir, "applied.pack", NULL);
    g_autofree char *tip = applied_save(&moved, synced->ancestor, taken, pack, error);
    return tip && undo_log_set_applied(synced->state, synced->record, tip, base, pack, error);
}

bool synced_base_advance(const SyncedBase *synced, Entries *taken, GError **error)
{
    Record *record = synced->record;
    RunRepository *repository = &record->repository;
    codec_set_text(&record->sync.pending, NULL);
    if (g_tree_nnodes(taken) == 0)
        return true;
    g_autoptr(Entries) edits = find_edits_to_base(synced, taken, error);
    g_autofree char *base =
        edits ? store_commit(synced, repository->head, repository->base, edits, error) : NULL;
    bool has_external = g_strcmp0(repository->checkout ?: repository->base, repository->base) != 0;
    g_autofree char *checkout = base && has_external
                                    ? store_commit(synced, base, repository->checkout, edits, error)
                                    : g_strdup(base);
    if (!checkout || (record->applied_tip && !advance_ancestor(synced, base, taken, error)))
        return false;
    codec_set_text(&repository->base, base);
    codec_set_text(&repository->checkout, checkout);
    repository->dirty = true;
    record_set_now(&record->sync.time);
    return true;
}

bool synced_base_settle(const char *state, Record *record, const char *scratch_dir, GError **error)
{
    g_auto(SyncedBase) synced = {state, record};
    g_autofree char *pack = state_run_path(state, record->id, RUN_PACK);
    g_autoptr(Entries) in_run = entries_new();
    g_autoptr(Entries) taken = entries_new();
    if (!tree_remove(AT_FDCWD, scratch_dir, error) || !file_make_dirs(scratch_dir, error) ||
        !synced_base_open(&synced, scratch_dir, NULL, error))
        return false;
    const Merger *merger = synced.merger;
    if ((record->tip && !merger_add_pack(merger, pack, error)) ||
        !entries_diff(&merger->git, synced.ancestor, record->sync.pending, synced.before,
                      synced.after, error))
        return false;
    entries_add_all(in_run, synced.before);
    if (!entries_diff(&merger->git, synced.ancestor, record->tip ?: merger->base, NULL, in_run,
                      error))
        return false;
    ENTRIES_FOREACH (node, synced.after) {
        const char *path = g_tree_node_key(node);
        MergeFile file = {entries_get(synced.before, path), entries_get(in_run, path),
                          g_tree_node_value(node), MERGE_STRICT};
        Entry result;
        bool clean;
        if (!merger_merge_file(merger, &file, &result, &clean, error))
            return false;
        if (clean && entry_equal(&result, file.ours))
            entries_set(taken, path, file.theirs);
    }
    return synced_base_advance(&synced, taken, error);
}
