#include "sync/carry.h"

#include "base/fd.h"
#include "base/file.h"
#include "cache/cache.h"
#include "change/commits/selection.h"
#include "change/live_change.h"
#include "change/synced_base.h"
#include "change/work_tree/install.h"
#include "state/cleanup.h"
#include "state/record_file.h"
#include "sync/run_files.h"
#include "sync/user_state.h"
#include "workspace/git/bare.h"
#include "workspace/git/view_info.h"

#include <fcntl.h>

bool carry_check_possible(const Record *record, GError **error)
{
    const char *why = NULL;
    if (!record->repository.path || record->repository.mirror_of)
        why = "it did not start from a work tree of yours";
    else if (record->parts[0] || record->part_of)
        why = "it has several repositories";
    else if (record->purpose != PURPOSE_USERS)
        why = "Postern started it for a setup or a review";
    else if (json_get_string(record->access, "branch"))
        why = "it may push, and so could publish your uncommitted work";
    return !why || fail(error, "run %s cannot get your edits, because %s", record->id, why);
}

/* Drops from the edits what is none, and moves what cannot be carried to the record's list. */
static bool sort_edits(const SyncedBase *synced, int root_fd, GError **error)
{
    g_auto(ViewInfo) info = {0};
    if (!view_info_read(&info, synced->merger->view, error))
        return false;
    g_autoptr(Entries) all = entries_new();
    entries_add_all(all, synced->after);
    ENTRIES_FOREACH (node, all) {
        const char *path = g_tree_node_key(node);
        const Entry *after = g_tree_node_value(node);
        struct stat status = {0};
        if (!after->mode && !work_tree_stat(root_fd, path, &status, error))
            return false;
        bool is_only_ignored = S_ISREG(status.st_mode) || S_ISLNK(status.st_mode);
        bool is_external = g_tree_lookup(info.to_base, path) || after->mode == MODE_SUBMODULE ||
                           entries_get(synced->before, path)->mode == MODE_SUBMODULE;
        if (is_external)
            omissions_add_path(synced->record->sync.to_run, path, WAITS_EXTERNAL);
        if (is_external || is_only_ignored)
            g_tree_remove(synced->after, path);
    }
    return true;
}

/* Writes the files of `entries` as the run's git would, and opens the directory that has them. */
static int render(const SyncedBase *synced, Entries *entries, const char *name, GError **error)
{
    const Merger *merger = synced->merger;
    g_autofree char *prefix = g_strconcat(merger->scratch_dir, "/", name, "/", NULL);
    g_autofree char *index_path = g_build_filename(merger->scratch_dir, "index", NULL);
    g_autoptr(Entries) wanted = entries_new();
    ENTRIES_FOREACH (node, synced->after)
        entries_set(wanted, g_tree_node_key(node), entries_get(entries, g_tree_node_key(node)));
    WorkTree tree = {&(Git){merger->root, merger->git_dir}, NULL, index_path, merger->sha256};
    if (!file_make_dirs(prefix, error) || !work_tree_render(&tree, wanted, prefix, error))
        return -1;
    int fd = open(prefix, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        error_set_errno(error, "cannot open %s", prefix);
    return fd;
}

/* Deletions go first, since they make room for a file in place of a directory. */
static bool write_edits(const SyncedBase *synced, const RunConnection *connection,
                        const char *const *forced, Entries *dropped, Entries *taken, GError **error)
{
    AUTO_CLOSE int before_fd = render(synced, synced->before, "before", error);
    AUTO_CLOSE int after_fd = before_fd < 0 ? -1 : render(synced, synced->after, "after", error);
    g_autofree char *kept_dir =
        state_run_path(synced->state, synced->record->id, CARRY_REPLACED_DIR);
    RunFiles files = {connection, synced->merger->root, synced->merger->scratch_dir, kept_dir};
    for (int deletes = 1; after_fd >= 0 && deletes >= 0; deletes--) {
        ENTRIES_FOREACH (node, synced->after) {
            const char *path = g_tree_node_key(node), *waits = NULL;
            g_auto(FileVersion) before = {0};
            g_auto(FileVersion) after = {0};
            if (install_deletes(synced->after, path) != deletes)
                continue;
            if (g_tree_lookup(dropped, path))
                waits = WAITS_CONFLICT;
            if (!file_version_read(before_fd, path, &before, error) ||
                !file_version_read(after_fd, path, &after, error) ||
                (!waits && !run_files_merge(&files, path, &before, &after, &waits, error)) ||
                (forced && selection_has(forced, path) && g_strcmp0(waits, WAITS_CONFLICT) == 0 &&
                 !run_files_replace(&files, path, &after, &waits, error)))
                return false;
            if (waits)
                omissions_add_path(synced->record->sync.to_run, path, waits);
            else
                entries_set(taken, path, g_tree_node_value(node));
        }
    }
    return after_fd >= 0;
}

/* Where the run dropped work of the user's, they have no new edit, but the run lacks their version.
 */
static bool add_held_back(const SyncedBase *synced, const char *users, const char *const *forced,
                          Entries *dropped, GError **error)
{
    const Merger *merger = synced->merger;
    GPtrArray *held = synced->record->held_back;
    g_autoptr(Entries) files = entries_new();
    if (held->len > 0 &&
        !entries_diff(&merger->git, merger_or_empty(merger, NULL), users, NULL, files, error))
        return false;
    for (guint i = held->len; i-- > 0;) {
        const char *path = ((const Omission *)held->pdata[i])->path ?: "";
        if (!g_tree_lookup(files, path) || !selection_has(forced, path))
            continue;
        if (!g_tree_lookup(synced->after, path)) {
            entries_set(synced->before, path, entries_get(files, path));
            entries_set(synced->after, path, entries_get(files, path));
        }
        entries_set(dropped, path, &(Entry){0});
        codec_remove(&omission_codec, held, i, 1);
    }
    return true;
}

static bool carry(SyncedBase *synced, const RunConnection *connection, const char *const *forced,
                  const char *scratch_dir, Entries *taken, GError **error)
{
    Record *record = synced->record;
    /* An apply must not be halfway, or the run's edits would pass for the user's. */
    g_autoptr(Install) install = install_open(record->repository.path, record->id, error);
    if (!install || !install_check_none_killed(install, error))
        return false;
    g_auto(Snapshot) now = {0};
    g_autoptr(Repository) repository =
        workspace_take_snapshot(install->root, synced->state, scratch_dir, &now, error);
    if (!repository || !user_state_check_still(repository->git_dir, error) ||
        !user_state_follow(record, forced != NULL, error) ||
        !synced_base_open(synced, scratch_dir, now.view, error) ||
        !entries_diff(&synced->merger->git, synced->ancestor, now.base, synced->before,
                      synced->after, error))
        return false;
    codec_remove(&omission_codec, record->sync.to_run, 0, G_MAXUINT);
    g_autoptr(Entries) dropped = entries_new();
    return (!forced || add_held_back(synced, now.base, forced, dropped, error)) &&
           sort_edits(synced, install->root_fd, error) &&
           (g_tree_nnodes(synced->after) == 0 ||
            (synced_base_begin(synced, error) &&
             write_edits(synced, connection, forced, dropped, taken, error) &&
             synced_base_advance(synced, taken, error))) &&
           record_save(synced->state, record, error);
}

bool carry_edits_in(const char *state, Record *record, const char *const *forced, int *count,
                    GError **error)
{
    g_auto(RunConnection) connection = RUN_CONNECTION_CLOSED;
    /* Collecting settles the edits of a sync that was killed. */
    if (record->sync.pending && !live_change_refresh(state, record, &connection, error))
        return false;
    if (!run_connect(&connection, state, record->id, RUN_REQUEST_SYNC))
        return fail_as(ERROR_NO_ANSWER, error, "run %s %s", record->id,
                       connection.is_suspended ? "is suspended" : "does not answer");
    AUTO_CLOSE int hold = cache_hold(state, error);
    g_autoptr(Scratch) scratch = hold < 0 ? NULL : scratch_create(state, error);
    if (!scratch)
        return false;
    g_auto(SyncedBase) synced = {state, record};
    g_autoptr(Entries) taken = entries_new();
    bool done = carry(&synced, &connection, forced, scratch->path, taken, error);
    *count += g_tree_nnodes(taken);
    /* If the directory cannot be removed now, the next command's recovery removes it. */
    cleanup_scratch(scratch, NULL, NULL, NULL);
    return done;
}
