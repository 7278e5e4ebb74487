#include "workspace/folders.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"
#include "sandbox/mounts/user_overlay.h"
#include "workspace/dependency_folders.h"
#include "workspace/git/work_tree.h"
#include "workspace/include.h"
#include "workspace/workspace_state.h"

#include <fcntl.h>

#define LIST "folders/list"

enum {
    LIST_BYTES_MAX = 16 << 20,
    OVERLAYS_MAX = 256, /* further folders are copied */
};

static void folder_clear(void *folder)
{
    g_free(((Folder *)folder)->path);
}

GArray *folders_list(const Workspace *workspace, GError **error)
{
    g_autofree char *path = workspace_scratch_path(workspace, LIST);
    g_autoptr(GString) list = access(path, F_OK) < 0 && errno == ENOENT
                                  ? g_string_new("")
                                  : file_read(AT_FDCWD, path, LIST_BYTES_MAX, error);
    if (!list)
        return NULL;
    GArray *folders = g_array_new(FALSE, FALSE, sizeof(Folder));
    g_array_set_clear_func(folders, folder_clear);
    for (Span rest = span_of_string(list), line; span_take(&rest, '\0', &line) && line.len > 1;)
        g_array_append_vals(folders, &(Folder){(FolderKind)line.data[0], g_strdup(line.data + 1)},
                            1);
    return folders;
}

const Folder *folders_find(const GArray *folders, const char *path)
{
    for (guint i = 0; i < folders->len; i++)
        if (path_is_within(path, g_array_index(folders, Folder, i).path))
            return &g_array_index(folders, Folder, i);
    return NULL;
}

char *folders_written_dir(const Workspace *workspace)
{
    return workspace_scratch_path(workspace, "folders/upper");
}

static char *work_dir(const Workspace *workspace, guint index)
{
    return g_strdup_printf("%s/folders/work-%u", workspace->scratch_dir, index);
}

static bool record(const Workspace *workspace, GArray *folders, const char *path, FolderKind kind,
                   GError **error)
{
    g_autofree char *list = workspace_scratch_path(workspace, LIST);
    g_autofree char *line = g_strdup_printf("%c%s", (char)kind, path);
    g_array_append_vals(folders, &(Folder){kind, g_strdup(path)}, 1);
    if (!bare_make_dir(BARE_DIR(workspace->scratch_dir), "folders", error))
        return false;
    AUTO_CLOSE int fd = open(list, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    return (fd >= 0 || fail_errno(error, "cannot write %s", list)) &&
           fd_write_all(fd, (Span){line, strlen(line) + 1}, error);
}

/* Whether `path` in `top` is an empty directory. If it is not, errno is ENOENT only if nothing is
 * there. */
static bool is_empty_dir(const char *top, const char *path)
{
    AUTO_CLOSE int top_fd = open(top, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int fd = open_beneath(top_fd, path, O_PATH | O_DIRECTORY, NULL);
    DIR *dir = fd < 0 ? NULL : tree_open(fd, ".");
    if (!dir)
        return false;
    bool is_empty = !tree_next(dir);
    closedir(dir);
    errno = ENOTEMPTY;
    return is_empty;
}

static bool is_users_dir(const Workspace *workspace, const char *path)
{
    AUTO_CLOSE int root_fd = open(workspace->root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    return work_tree_stat(root_fd, path, &status, NULL) && S_ISDIR(status.st_mode);
}

/* An overlay would cover whatever the workspace has at `path`. */
static bool can_overlay(const Workspace *workspace, const IndexFile *checkout_index,
                        const char *path)
{
    g_autofree char *source = g_build_filename(workspace->root, path, NULL);
    IndexRange tracked = index_file_within(checkout_index, path);
    return tracked.first == tracked.end &&
           (is_empty_dir(workspace->written_dir, path) || errno == ENOENT) &&
           user_overlay_is_possible(&workspace->checkout.identity, source, workspace->scratch_dir);
}

static bool add_overlay(const Workspace *workspace, GArray *folders, const char *path,
                        FolderKind kind, GError **error)
{
    const Identity *owner = &workspace->checkout.identity;
    g_autofree char *uppers = folders_written_dir(workspace);
    g_autofree char *work = work_dir(workspace, folders->len);
    return workspace_make_dir(workspace, path, error) &&
           record(workspace, folders, path, kind, error) &&
           bare_make_dir(&(BareDir){uppers, owner->uid, owner->gid}, path, error) &&
           identity_make_dir(owner, work, error);
}

static bool copy_dependency(const Workspace *workspace, const Inclusion *inclusion,
                            const char *path, GError **error)
{
    g_autoptr(GPtrArray) hidden =
        dependency_folder_list_hidden(workspace, path, FOLDER_HIDE_PRIVATE, error);
    g_autoptr(GHashTable) skipped = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; hidden && i < hidden->len; i++)
        g_hash_table_add(skipped, work_tree_join(path, hidden->pdata[i]));
    Inclusion without_hidden = *inclusion;
    without_hidden.skipped = skipped;
    return hidden && include_copy_path(&without_hidden, path, error);
}

bool folders_add(Workspace *workspace, GArray *folders, const char *path, FolderKind kind,
                 GPtrArray *added, GError **error)
{
    if (folders_find(folders, path))
        return true;
    g_autofree char *source = g_build_filename(workspace->root, path, NULL);
    if (path_is_within(workspace->scratch_dir, source))
        return fail(error, "it holds Postern's state, which no run may see; set POSTERN_HOME to "
                           "another directory");
    const IndexFile *checkout_index = workspace_kept_index(workspace, error);
    if (!checkout_index)
        return false;
    bool is_dir = is_users_dir(workspace, path);
    if (is_dir && folders->len < OVERLAYS_MAX && can_overlay(workspace, checkout_index, path)) {
        g_ptr_array_add(added, g_strdup(path));
        return add_overlay(workspace, folders, path, kind, error);
    }
    const Identity *owner = &workspace->checkout.identity;
    Inclusion inclusion = {workspace->root,
                           &(BareDir){workspace->written_dir, owner->uid, owner->gid},
                           checkout_index, added};
    if (!is_dir || kind == FOLDER_INCLUDED)
        return include_copy_path(&inclusion, path, error);
    return copy_dependency(workspace, &inclusion, path, error) &&
           record(workspace, folders, path, FOLDER_COPIED, error);
}

bool folder_is_overlay(const Workspace *workspace, const Folder *folder)
{
    return folder->kind != FOLDER_COPIED && is_empty_dir(workspace->written_dir, folder->path) &&
           is_users_dir(workspace, folder->path);
}

bool folders_add_mount(const Workspace *workspace, const GArray *folders, guint index,
                       MountPlan *plan, GError **error)
{
    const Folder *folder = &g_array_index(folders, Folder, index);
    g_autofree char *uppers = folders_written_dir(workspace), *work = work_dir(workspace, index);
    g_autofree char *upper = g_build_filename(uppers, folder->path, NULL);
    g_autofree char *source = g_build_filename(workspace->root, folder->path, NULL);
    g_autofree char *target =
        g_build_filename(workspace_root_in_sandbox(workspace), folder->path, NULL);
    /* At every start, since the user may have added a credential while a thread was idle. */
    g_autoptr(GPtrArray) hidden = dependency_folder_list_hidden(
        workspace, folder->path,
        folder->kind == FOLDER_INCLUDED ? FOLDER_HIDE_GIT : FOLDER_HIDE_PRIVATE, error);
    for (guint i = 0; hidden && i < hidden->len; i++)
        if (!user_overlay_hide(&workspace->checkout.identity, upper, hidden->pdata[i], error))
            return false;
    if (hidden)
        user_overlay_add(plan, target, source, upper, work);
    return hidden != NULL;
}
