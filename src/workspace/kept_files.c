#include "workspace/kept_files.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"
#include "workspace/capture.h"
#include "workspace/folders.h"
#include "workspace/git/linked_worktree.h"
#include "workspace/git/work_tree.h"
#include "workspace/include.h"
#include "workspace/workspace_state.h"

#include <fcntl.h>

enum {
    DEPTH_MAX = 128,
    BLOCK_BYTES = 512,
};

/* One path that capture named. */
typedef struct {
    const CapturedLine *line;
    char *top;         /* the work tree that has it, on the host */
    char *prefix;      /* what goes before its paths where they are kept */
    GPtrArray *files;  /* their paths from `top` */
    GPtrArray *caches; /* the directories that is_cache() left out, from `top` */
    guint64 bytes;
    const char *why;
    struct timespec since; /* files that were last written before this are left out */
} Item;

static void item_free(void *data)
{
    Item *item = data;
    g_free(item->top);
    g_free(item->prefix);
    g_ptr_array_unref(item->files);
    g_ptr_array_unref(item->caches);
    g_free(item);
}

/* Tools make these again from the project's files, and they are of no use at another path. */
static bool is_cache(const char *name, DIR *dir)
{
    return g_strv_contains(GIT_ARGS("node_modules", "__pycache__"), name) ||
           faccessat(dirfd(dir), "CACHEDIR.TAG", F_OK, AT_SYMLINK_NOFOLLOW) == 0 ||
           faccessat(dirfd(dir), "pyvenv.cfg", F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

static void measure(Item *item, int dir_fd, const char *path, int depth)
{
    g_autofree char *name = g_path_get_basename(path);
    struct stat status;
    if (fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return;
    if ((S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) &&
        !file_time_is_before(status.st_mtim, item->since)) {
        g_ptr_array_add(item->files, g_strdup(path));
        item->bytes += (guint64)status.st_blocks * BLOCK_BYTES;
    }
    if (item->files->len > KEPT_FILES_MAX || depth > DEPTH_MAX)
        item->why = KEPT_WHY_TOO_LARGE;
    if (!S_ISDIR(status.st_mode) || item->why)
        return;
    g_autoptr(DIR) dir = tree_open(dir_fd, name);
    if (!dir) {
        item->why = CAPTURE_WHY_UNREADABLE;
    } else if (!item->since.tv_sec && is_cache(name, dir)) {
        g_ptr_array_add(item->caches, g_strdup(path));
        return;
    }
    for (struct dirent *entry; dir && !item->why && (entry = tree_next(dir));) {
        g_autofree char *child = work_tree_join(path, entry->d_name);
        if (work_tree_path_is_plain(entry->d_name))
            measure(item, dirfd(dir), child, depth + 1);
    }
}

static int open_parent(const char *top, const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    AUTO_CLOSE int top_fd = open(top, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return open_beneath(top_fd, parent, O_PATH | O_DIRECTORY, NULL);
}

/* NULL for a line that names no place in a work tree. */
static Item *item_new(const Workspace *workspace, const GArray *folders, const CapturedLine *line)
{
    const char *source = line->value;
    if (!work_tree_path_is_plain(line->name) ||
        (*source && (strchr(source, '/') || !work_tree_path_is_plain(source))))
        return NULL;
    Item *item = g_new(Item, 1);
    *item = (Item){
        line, .prefix = *source ? work_tree_join(LINKED_WORKTREES_SAVED_DIR, source) : g_strdup(""),
        .files = g_ptr_array_new_with_free_func(g_free),
        .caches = g_ptr_array_new_with_free_func(g_free)};
    item->top = *source ? workspace_scratch_path(workspace, item->prefix)
                        : g_strdup(workspace->written_dir);
    /* Included files were copied in with their times, before their list was last written. */
    g_autofree char *list = workspace_scratch_path(workspace, "notes/" CAPTURE_NOTE_INCLUDED);
    struct stat status;
    if (line->code == CAPTURE_LINE_INCLUDED && stat(list, &status) == 0)
        item->since = status.st_mtim;
    const Folder *folder = *source ? NULL : folders_find(folders, line->name);
    bool is_of_folder = folder && line->code == CAPTURE_LINE_INCLUDED;
    if (is_of_folder && folder->kind != FOLDER_INCLUDED)
        return item;
    if (is_of_folder && folder_is_overlay(workspace, folder)) {
        g_free(item->top);
        item->top = folders_written_dir(workspace);
    }
    AUTO_CLOSE int parent_fd = open_parent(item->top, line->name);
    measure(item, parent_fd, line->name, 0);
    return item;
}

/* For when a hard link is impossible, because the state directory spans two file systems. */
static bool copy_file(int from_dir, int to_dir, const char *name)
{
    AUTO_CLOSE int from = open_beneath(from_dir, name, O_RDONLY | O_NONBLOCK, NULL);
    AUTO_CLOSE int to = from < 0 ? -1 : open_beneath(to_dir, name, O_WRONLY | O_CREAT, NULL);
    struct stat status;
    return to >= 0 && fstat(from, &status) == 0 && S_ISREG(status.st_mode) &&
           include_copy_bytes(from, to) && fchmod(to, status.st_mode & ACCESSPERMS) == 0;
}

/* Makes the directories above `path`, and opens the innermost. A symlink that was kept earlier may
 * be in the way, and is not followed. */
static int make_parents(const char *dir, const char *path)
{
    AUTO_CLOSE int fd = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    for (char **part = parts; fd >= 0 && part[1]; part++) {
        AUTO_CLOSE int above = take_fd(&fd);
        mkdirat(above, *part, 0700);
        fd = open_beneath(above, *part, O_PATH | O_DIRECTORY, NULL);
    }
    return take_fd(&fd);
}

static bool store(const Item *item, const char *dir)
{
    bool is_whole = true;
    g_autofree char *opened = NULL;
    AUTO_CLOSE int from_dir = -1, to_dir = -1;
    for (guint i = 0; i < item->files->len; i++) {
        const char *path = item->files->pdata[i];
        g_autofree char *parent = g_path_get_dirname(path), *name = g_path_get_basename(path);
        if (g_strcmp0(opened, parent) != 0) {
            g_free(opened);
            opened = g_steal_pointer(&parent);
            g_autofree char *target = work_tree_join(item->prefix, path);
            close_fd(&from_dir);
            close_fd(&to_dir);
            from_dir = open_parent(item->top, path);
            to_dir = make_parents(dir, target);
        }
        is_whole &= linkat(from_dir, name, to_dir, name, 0) == 0 || errno == EEXIST ||
                    (errno == EXDEV && copy_file(from_dir, to_dir, name));
    }
    return is_whole;
}

static bool has_no_limit(const Item *item)
{
    CaptureLineType type = item->line->code;
    return (type == CAPTURE_LINE_LARGE || type == CAPTURE_LINE_INEXACT) && item->files->len == 1;
}

/* Small ones first, so that a build directory does not crowd out a hand-written file. */
static int compare_items(const void *a, const void *b)
{
    const Item *left = *(Item *const *)a, *right = *(Item *const *)b;
    if (left->files->len != right->files->len)
        return left->files->len < right->files->len ? -1 : 1;
    return (left->bytes > right->bytes) - (left->bytes < right->bytes);
}

bool kept_files_store(const Workspace *workspace, const GArray *files, const char *dir,
                      KeptFileNote note, void *data, GError **error)
{
    g_autoptr(GArray) folders = folders_list(workspace, error);
    if (!folders || !tree_remove(AT_FDCWD, dir, error))
        return false;
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(item_free);
    for (guint i = 0; i < files->len; i++) {
        const CapturedLine *line = &g_array_index(files, CapturedLine, i);
        Item *item = items->len < KEPT_PATHS_MAX ? item_new(workspace, folders, line) : NULL;
        if (item)
            g_ptr_array_add(items, item);
        else
            note(data, line->type, line->name, CAPTURE_WHY_TOO_MANY);
    }
    g_ptr_array_sort(items, compare_items);
    guint64 count = 0, bytes = 0;
    for (guint i = 0; i < items->len; i++) {
        Item *item = items->pdata[i];
        for (guint k = 0; k < item->caches->len; k++) {
            g_autofree char *path = work_tree_join(item->prefix, item->caches->pdata[k]);
            note(data, item->line->type, path, KEPT_WHY_CACHE);
        }
        if (!item->why && item->files->len == 0)
            continue;
        guint64 cost = has_no_limit(item) ? 0 : item->bytes;
        if (count + item->files->len > KEPT_FILES_MAX || bytes + cost > KEPT_BYTES_MAX)
            item->why = KEPT_WHY_TOO_LARGE;
        if (!item->why) {
            if (!file_make_dirs(dir, error))
                return false;
            count += item->files->len;
            bytes += cost;
            item->why = store(item, dir) ? NULL : CAPTURE_WHY_UNREADABLE;
        }
        g_autofree char *path = work_tree_join(item->prefix, item->line->name);
        note(data, item->line->type, path, item->why);
    }
    return true;
}
