#include "change/synced_base.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"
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
        g_strdup_printf("%s\n^%s\n^%s^{tree}\n", id ?: "", merger->base, merger->base);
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

static void note_path(char ***list, const char *path)
{
    g_autofree char *text = g_utf8_make_valid(path, -1);
    if (!g_strv_contains((const char *const *)*list, text))
        codec_add_text(list, text);
}

/* Where the user edited what the run had written and applied, the base cannot have the one without
 * the other. The file is then noted as mixed. */
static bool add_to_base(const SyncedBase *synced, MergeFile file, const char *path, Entry *result,
                        GError **error)
{
    bool clean;
    if (!merger_merge_file(synced->merger, &file, result, &clean, error))
        return false;
    if (clean)
        return true;
    note_path(&synced->record->sync.mixed, path);
    file.style = MERGE_THEIRS;
    if (!merger_merge_file(synced->merger, &file, result, &clean, error))
        return false;
    if (!clean)
        *result = *file.theirs;
    return true;
}

static Entries *find_edits_to_base(const SyncedBase *synced, Entries *taken, GError **error)
{
    const Merger *merger = synced->merger;
    g_autoptr(Entries) in_base = entries_new();
    g_autoptr(Entries) uncommitted = entries_new();
    g_autoptr(Entries) edits = entries_new();
    entries_add_all(in_base, synced->before);
    if (!entries_diff(&merger->git, synced->ancestor, merger->base, NULL, in_base, error) ||
        !entries_diff(&merger->git, merger_or_empty(merger, merger->head), merger->base, NULL,
                      uncommitted, error))
        return NULL;
    ENTRIES_FOREACH (node, taken) {
        const char *path = g_tree_node_key(node);
        MergeFile file = {entries_get(synced->before, path), entries_get(in_base, path),
                          g_tree_node_value(node), MERGE_STRICT};
        Entry result;
        if (!add_to_base(synced, file, path, &result, error))
            return NULL;
        if (entry_equal(&result, file.ours))
            continue;
        entries_set(edits, path, &result);
        if (g_tree_lookup(uncommitted, path))
            note_path(&synced->record->sync.reworked, path);
    }
    return g_steal_pointer(&edits);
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
