#include "sync/carry.h"

#include "base/fd.h"
#include "base/file.h"
#include "cache/cache.h"
#include "change/live_change.h"
#include "change/synced_base.h"
#include "change/work_tree/install.h"
#include "state/cleanup.h"
#include "state/record_file.h"
#include "sync/run_files.h"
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

/* A new branch at the same commit is followed. Any other is not the work that the run is part of.
 */
static bool follow_branch(Record *record, const char *head, const char *branch, GError **error)
{
    RunSync *sync = &record->sync;
    const char *last_head = sync->head ?: record->repository.head;
    const char *last_branch = sync->head ? sync->branch : record->repository.branch;
    if (g_strcmp0(branch, last_branch) != 0 && g_strcmp0(head, last_head) != 0)
        return fail(error, "your work tree is on %s, and the run is on %s; switch back to go on",
                    branch ?: "a detached HEAD", last_branch ?: "a detached HEAD");
    codec_set_text(&sync->head, head);
    codec_set_text(&sync->branch, branch);
    return true;
}

bool carry_check_branch(Record *record, GError **error)
{
    Git git = repository_git(record->repository.path);
    g_autofree char *ref = git_line(&git, GIT_ARGS("symbolic-ref", "-q", "HEAD"), NULL);
    g_autofree char *head = git_line(&git, GIT_ARGS("rev-parse", "-q", "--verify", "HEAD"), NULL);
    bool is_branch = ref && g_str_has_prefix(ref, REFS_HEADS);
    return follow_branch(record, head, is_branch ? ref + strlen(REFS_HEADS) : NULL, error);
}

static bool check_git_is_still(const Repository *repository, GError **error)
{
    g_autofree char *lock = g_build_filename(repository->git_dir, "index.lock", NULL);
    return access(lock, F_OK) < 0 ||
           fail(error, "git is changing your work tree, since %s exists", lock);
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
static bool write_edits(const SyncedBase *synced, const RunConnection *connection, Entries *taken,
                        GError **error)
{
    AUTO_CLOSE int before_fd = render(synced, synced->before, "before", error);
    AUTO_CLOSE int after_fd = before_fd < 0 ? -1 : render(synced, synced->after, "after", error);
    RunFiles files = {connection, synced->merger->root, synced->merger->scratch_dir};
    for (int deletes = 1; after_fd >= 0 && deletes >= 0; deletes--) {
        ENTRIES_FOREACH (node, synced->after) {
            const char *path = g_tree_node_key(node), *waits = NULL;
            g_auto(FileVersion) before = {0};
            g_auto(FileVersion) after = {0};
            if (install_deletes(synced->after, path) != deletes)
                continue;
            if (!file_version_read(before_fd, path, &before, error) ||
                !file_version_read(after_fd, path, &after, error) ||
                !run_files_merge(&files, path, &before, &after, &waits, error))
                return false;
            if (waits)
                omissions_add_path(synced->record->sync.to_run, path, waits);
            else
                entries_set(taken, path, g_tree_node_value(node));
        }
    }
    return after_fd >= 0;
}

static bool carry(SyncedBase *synced, const RunConnection *connection, const char *scratch_dir,
                  Entries *taken, GError **error)
{
    Record *record = synced->record;
    /* An apply must not be halfway, or the run's edits would pass for the user's. */
    g_autoptr(Install) install = install_open(record->repository.path, record->id, error);
    if (!install || !install_check_none_killed(install, error))
        return false;
    g_auto(Snapshot) now = {0};
    g_autoptr(Repository) repository =
        workspace_take_snapshot(install->root, synced->state, scratch_dir, &now, error);
    if (!repository || !check_git_is_still(repository, error) ||
        !follow_branch(record, now.head, now.branch, error) ||
        !synced_base_open(synced, scratch_dir, now.view, error) ||
        !entries_diff(&synced->merger->git, synced->ancestor, now.base, synced->before,
                      synced->after, error))
        return false;
    codec_remove(&omission_codec, record->sync.to_run, 0, G_MAXUINT);
    return sort_edits(synced, install->root_fd, error) &&
           (g_tree_nnodes(synced->after) == 0 ||
            (synced_base_begin(synced, error) && write_edits(synced, connection, taken, error) &&
             synced_base_advance(synced, taken, error))) &&
           record_save(synced->state, record, error);
}

bool carry_edits_in(const char *state, Record *record, int *count, GError **error)
{
    g_auto(RunConnection) connection = RUN_CONNECTION_CLOSED;
    /* Collecting settles the edits of a sync that was killed. */
    if (record->sync.pending && !live_change_refresh(state, record, &connection, error))
        return false;
    if (!run_connect(&connection, state, record->id, RUN_REQUEST_SYNC))
        return fail_as(ERROR_NO_ANSWER, error, "run %s does not answer", record->id);
    AUTO_CLOSE int hold = cache_hold(state, error);
    g_autoptr(Scratch) scratch = hold < 0 ? NULL : scratch_create(state, error);
    if (!scratch)
        return false;
    g_auto(SyncedBase) synced = {state, record};
    g_autoptr(Entries) taken = entries_new();
    bool done = carry(&synced, &connection, scratch->path, taken, error);
    *count += g_tree_nnodes(taken);
    /* If the directory cannot be removed now, the next command's recovery removes it. */
    cleanup_scratch(scratch, NULL, NULL, NULL);
    return done;
}
