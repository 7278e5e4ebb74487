#include "change/work_tree/restore.h"

#include "base/fd.h"
#include "base/file.h"
#include "change/commits/merge.h"
#include "change/work_tree/obstacles.h"

#include <fcntl.h>

typedef struct {
    const Restore *restore;
    Entries *edits;       /* only the modes count */
    GHashTable *contents; /* for each of those paths, GBytes */
    Entries *conflicts;
} Plan;

static void free_version(void *version)
{
    file_version_clear(version);
    g_free(version);
}

GHashTable *restore_new_preview(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_version);
}

static bool read_present(const Restore *restore, const char *path, FileVersion *now, GError **error)
{
    const FileVersion *previewed =
        restore->preview ? g_hash_table_lookup(restore->preview, path) : NULL;
    if (previewed)
        *now = file_version_share(previewed);
    return previewed || (install_observe(restore->install, path, error) &&
                         file_version_read(restore->install->root_fd, path, now, error));
}

static void add_edit(const Plan *plan, const char *path, mode_t mode, GBytes *content)
{
    if (plan->restore->preview) {
        FileVersion version = file_version_share(&(FileVersion){mode, mode ? content : NULL});
        g_hash_table_insert(plan->restore->preview, g_strdup(path),
                            g_memdup2(&version, sizeof version));
        return;
    }
    entries_set(plan->edits, path, &(Entry){.mode = mode});
    if (mode)
        g_hash_table_insert(plan->contents, g_strdup(path), g_bytes_ref(content));
}

static bool keep_edited(const Plan *plan, const char *path, const FileVersion *now, GError **error)
{
    Install *install = plan->restore->install;
    for (unsigned number = 1;; number++) {
        g_autofree char *name =
            g_strdup_printf("%s" RESTORE_EDITED_SUFFIX "%.0u", path, number > 1 ? number : 0);
        if (!install_observe(install, name, error))
            return false;
        const struct stat *status = g_hash_table_lookup(install->observed, name);
        if (!status->st_mode && !g_tree_lookup(plan->edits, name)) {
            add_edit(plan, name, now->mode, now->content);
            entries_set(plan->restore->edited, name, &(Entry){0});
            return true;
        }
    }
}

static bool plan_file(const Plan *plan, const JournalFile *file, GError **error)
{
    const Restore *restore = plan->restore;
    const FileVersion *before = &file->before, *after = &file->after;
    g_auto(FileVersion) now = {0};
    g_auto(FileVersion) merged = {0};
    if (!read_present(restore, file->path, &now, error))
        return false;
    bool has_own_mode = S_ISREG(before->mode) && S_ISREG(now.mode) && now.mode != after->mode;
    mode_t mode = has_own_mode ? now.mode : before->mode;
    bool is_back = file_version_same_content(&now, before);
    if (is_back && mode == now.mode)
        return true;
    if (is_back || file_version_same_content(&now, after)) {
        add_edit(plan, file->path, mode, before->content);
        return true;
    }
    if (file_version_same_content(before, after) && S_ISREG(now.mode)) {
        add_edit(plan, file->path, mode, now.content);
        return true;
    }
    if (!file_version_merge(restore->scratch_dir, (const FileVersion *[]){after, &now, before},
                            &merged, error))
        return false;
    if (merged.mode)
        add_edit(plan, file->path, mode, merged.content);
    else if (restore->force)
        add_edit(plan, file->path, before->mode, before->content);
    else
        entries_set(plan->conflicts, file->path, &(Entry){0});
    return merged.mode || !restore->force || !now.mode ||
           keep_edited(plan, file->path, &now, error);
}

static bool make_plan(const Plan *plan, GError **error)
{
    const Restore *restore = plan->restore;
    const GArray *files = restore->journal->files;
    for (guint i = 0; i < files->len; i++)
        if (!plan_file(plan, &g_array_index(files, JournalFile, i), error))
            return false;
    g_autofree char *names = merger_name_paths(plan->conflicts);
    if (*names)
        return fail_as(ERROR_CONFLICT, error,
                       "your edits since the apply conflict with undoing it: %s\n"
                       "nothing was changed; to restore those files too, and keep yours as "
                       "NAME" RESTORE_EDITED_SUFFIX ": %s --force",
                       names, restore->command);
    return obstacles_find(restore->install->root_fd, plan->edits, plan->conflicts, error) &&
           (g_tree_nnodes(plan->conflicts) == 0 ||
            merger_fail(plan->conflicts,
                        "nothing was changed, because other files are in the way of the undo; move "
                        "away what is in the place of",
                        error));
}

static bool write_new_file(const Install *install, const char *path, mode_t mode, Span content,
                           GError **error)
{
    g_autofree char *new_file = g_build_filename(install->root, install->new_prefix, path, NULL);
    g_autofree char *dir = g_path_get_dirname(new_file);
    if (!file_make_dirs(dir, error))
        return false;
    if (S_ISLNK(mode)) {
        g_autofree char *target = span_dup(content);
        return symlink(target, new_file) == 0 || fail_errno(error, "cannot write %s", path);
    }
    AUTO_CLOSE int fd = open(new_file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return ((fd >= 0 && fd_write_all(fd, content, NULL)) ||
            fail_errno(error, "cannot write %s", path)) &&
           install_set_permissions(install, path, mode, error);
}

static bool write_new_files(const Plan *plan, GError **error)
{
    ENTRIES_FOREACH (node, plan->edits) {
        const char *path = g_tree_node_key(node);
        FileVersion version = {((const Entry *)g_tree_node_value(node))->mode,
                               g_hash_table_lookup(plan->contents, path)};
        if (version.mode && !write_new_file(plan->restore->install, path, version.mode,
                                            file_version_span(&version), error))
            return false;
    }
    return true;
}

/* Makes again the directories that the apply replaced with files. They may have been empty. */
static bool make_replaced_dirs(const Restore *restore, GError **error)
{
    const Journal *journal = restore->journal;
    g_autoptr(Entries) paths = entries_new();
    for (guint i = 0; i < journal->files->len; i++)
        entries_set(paths, g_array_index(journal->files, JournalFile, i).path, &(Entry){0});
    ENTRIES_FOREACH (node, journal->dirs) {
        const char *dir = g_tree_node_key(node);
        if ((g_tree_lookup(paths, dir) || entries_find_above(paths, dir)) &&
            !install_make_dir(restore->install, dir, error))
            return false;
    }
    return true;
}

static bool carry_out(const Plan *plan, const Repository *repository, GError **error)
{
    const Journal *journal = plan->restore->journal;
    Install *install = plan->restore->install;
    if (!install_make_temp_dir(install, error))
        return false;
    if (!write_new_files(plan, error) || !install_place(install, plan->edits, error) ||
        !make_replaced_dirs(plan->restore, error) ||
        (repository && !branch_move_back(&journal->move, repository, error))) {
        install_roll_back(install, error);
        return false;
    }
    for (guint i = 0; i < journal->files->len; i++) {
        const JournalFile *file = &g_array_index(journal->files, JournalFile, i);
        if (!file->before.mode)
            install_prune_dirs(install, file->path);
    }
    return install_remove_temp_dir(install, error);
}

static bool clear_killed_temp_dir(const Restore *restore, GError **error)
{
    const GArray *files = restore->journal->files;
    for (guint i = 0; i < files->len; i++) {
        const JournalFile *file = &g_array_index(files, JournalFile, i);
        if (file->before.mode && file->after.mode)
            install_rescue(restore->install, file->path);
    }
    return install_remove_temp_dir(restore->install, error);
}

bool restore_journal(const Restore *restore, GError **error)
{
    const Journal *journal = restore->journal;
    g_autoptr(Repository) repository = NULL;
    if (!clear_killed_temp_dir(restore, error) ||
        (journal->move.ref && (!(repository = repository_open(restore->install->root, error)) ||
                               !branch_move_check_back(&journal->move, repository, error))))
        return false;
    restore->install->old_dirs = journal->dirs;
    g_autoptr(Entries) edits = entries_new();
    g_autoptr(Entries) conflicts = entries_new();
    g_autoptr(GHashTable) contents =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    Plan plan = {restore, edits, contents, conflicts};
    return make_plan(&plan, error) && (restore->only_check || carry_out(&plan, repository, error));
}
