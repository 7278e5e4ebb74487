#include "workspace/touched_paths.h"

#include "base/fd.h"
#include "base/tree.h"
#include "workspace/git/work_tree.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>

enum {
    THREADS_MAX = 8,
    DIRS_PER_THREAD_MIN = 8,
    READABLE_DEPTH_MAX = 256,
};

/* What a run can set on a directory without changing the names in it. */
typedef struct {
    mode_t mode;
    ssize_t attribute_bytes;
    int flags;
} DirTraits;

/* A directory of the checkout, and the items under it. */
typedef struct {
    char *path;
    IndexRange range;
} Visit;

/* The directories of one depth are shared out among threads, then those of the next. */
typedef struct {
    const IndexFile *checkout_index;
    int top_fd;
    DirTraits pristine;
    bool trust_ctime;
    bool *settled; /* for each item: intact, or under a path that is listed already */
    GArray *level; /* of Visit */
    guint taken;   /* of `level`; atomic */

    GMutex lock; /* for what follows */
    GArray *next_level;
    GPtrArray *touched;
} Scan;

static DirTraits read_traits(int fd, struct stat *status)
{
    DirTraits traits = {.attribute_bytes = flistxattr(fd, NULL, 0)};
    if (fstat(fd, status) == 0)
        traits.mode = status->st_mode;
    if (ioctl(fd, FS_IOC_GETFLAGS, &traits.flags) == 0)
        traits.flags &= ~(FS_INDEX_FL | FS_EXTENT_FL | FS_INLINE_DATA_FL); /* these follow size */
    return traits;
}

static bool is_pristine(const Scan *scan, int fd)
{
    struct stat status = {0};
    DirTraits traits = read_traits(fd, &status);
    if (status.st_mtime > status.st_ctime)
        futimens(fd, NULL);
    return traits.mode == scan->pristine.mode && traits.flags == scan->pristine.flags &&
           traits.attribute_bytes == scan->pristine.attribute_bytes;
}

/* Whether the checkout has a directory there. */
static bool is_checked_out(const IndexFile *checkout_index, IndexRange range)
{
    for (size_t i = range.first; i < range.end; i++)
        if (!checkout_index->items[i].sparse)
            return true;
    return false;
}

static void list_touched(Scan *scan, const char *path, IndexRange range)
{
    memset(scan->settled + range.first, true, range.end - range.first);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&scan->lock);
    g_ptr_array_add(scan->touched, g_strdup(path));
}

/* Handles a name that is not a checked-out file: queues it if the checkout has a directory there,
 * and otherwise lists it as touched. */
static void sort_other(Scan *scan, const char *path)
{
    IndexRange range = index_file_within(scan->checkout_index, path);
    if (!is_checked_out(scan->checkout_index, range)) {
        list_touched(scan, path, range);
        return;
    }
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&scan->lock);
    g_array_append_vals(scan->next_level, &(Visit){g_strdup(path), range}, 1);
}

static void scan_names(Scan *scan, DIR *dir, const Visit *visit)
{
    const IndexFile *checkout_index = scan->checkout_index;
    IndexFile part = {.items = checkout_index->items + visit->range.first,
                      .count = visit->range.end - visit->range.first};
    g_autoptr(GString) path = g_string_new(visit->path);
    size_t prefix_len = path->len ? g_string_append_c(path, '/')->len : 0;
    for (struct dirent *entry; (entry = tree_next(dir));) {
        g_string_append(g_string_truncate(path, prefix_len), entry->d_name);
        const IndexItem *item = index_file_find(&part, path->str);
        struct stat status;
        if (!item || item->sparse || item->mode == MODE_SUBMODULE)
            sort_other(scan, path->str);
        else if (scan->trust_ctime &&
                 fstatat(dirfd(dir), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            scan->settled[item - checkout_index->items] = index_item_is_intact(item, &status);
    }
}

static void scan_dir(Scan *scan, const Visit *visit)
{
    /* In a live thread, a directory above may have become a symlink since it was opened. */
    int fd = open_beneath(scan->top_fd, visit->path, O_RDONLY | O_DIRECTORY, NULL);
    g_autoptr(DIR) dir = fd < 0 ? NULL : fdopendir(fd);
    bool is_submodule =
        g_str_equal(scan->checkout_index->items[visit->range.first].path, visit->path);
    if (!dir || !is_pristine(scan, dirfd(dir)) || (is_submodule && tree_next(dir)))
        list_touched(scan, visit->path, visit->range);
    else if (is_submodule)
        scan->settled[visit->range.first] = true;
    else
        scan_names(scan, dir, visit);
}

static void *take_visits(void *data)
{
    Scan *scan = data;
    for (guint i; (i = (guint)g_atomic_int_add(&scan->taken, 1)) < scan->level->len;) {
        Visit *visit = &g_array_index(scan->level, Visit, i);
        scan_dir(scan, visit);
        g_free(visit->path);
    }
    return NULL;
}

static void scan_next_level(Scan *scan)
{
    g_autoptr(GArray) level = scan->level = scan->next_level;
    scan->next_level = g_array_new(FALSE, FALSE, sizeof(Visit));
    scan->taken = 0;
    guint count = MIN(g_get_num_processors(), (guint)THREADS_MAX);
    count = MIN(count, level->len / DIRS_PER_THREAD_MIN + 1);
    GThread *threads[THREADS_MAX] = {0};
    for (guint i = 1; i < count; i++)
        threads[i] = g_thread_try_new("scan", take_visits, scan, NULL);
    take_visits(scan);
    for (guint i = 1; i < count; i++)
        if (threads[i])
            g_thread_join(threads[i]);
}

static DIR *open_top(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) == 0 && (status.st_mode & S_IRWXU) != S_IRWXU)
        chmod(path, S_IRWXU);
    DIR *top = tree_open(AT_FDCWD, path);
    if (!top)
        error_set_errno(error, "cannot open %s", path);
    return top;
}

GPtrArray *touched_paths_of_copy(const char *tree, const IndexFile *checkout_index,
                                 bool *top_changed, GError **error)
{
    /* The directory above was made in the same way, and is out of the run's reach. */
    g_autofree char *above = g_path_get_dirname(tree);
    g_autoptr(DIR) model = open_top(above, error);
    g_autoptr(DIR) top = model ? open_top(tree, error) : NULL;
    if (!top)
        return NULL;
    g_autofree bool *settled = g_new0(bool, checkout_index->count + 1);
    Scan scan = {.checkout_index = checkout_index,
                 .top_fd = dirfd(top),
                 .pristine = read_traits(dirfd(model), &(struct stat){0}),
                 .trust_ctime = work_tree_keeps_ctime(dirfd(top)),
                 .settled = settled,
                 .next_level = g_array_new(FALSE, FALSE, sizeof(Visit)),
                 .touched = g_ptr_array_new_with_free_func(g_free)};
    g_mutex_init(&scan.lock);
    *top_changed = !is_pristine(&scan, dirfd(top));
    scan_names(&scan, top, &(Visit){"", {0, checkout_index->count}});
    while (scan.next_level->len > 0)
        scan_next_level(&scan);
    g_array_unref(scan.next_level);
    g_mutex_clear(&scan.lock);
    for (size_t i = 0; i < checkout_index->count; i++)
        if (!settled[i] && !checkout_index->items[i].sparse)
            g_ptr_array_add(scan.touched, g_strdup(checkout_index->items[i].path));
    return scan.touched;
}

/* Whether the overlay shows the lower directory of the same name through this one, and its
 * owner can still look inside. */
static bool is_merged(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && (status.st_mode & S_IRWXU) == S_IRWXU &&
           fgetxattr(fd, "trusted.overlay.opaque", NULL, 0) < 0 && errno == ENODATA &&
           fgetxattr(fd, "trusted.overlay.redirect", NULL, 0) < 0 && errno == ENODATA;
}

static void walk_upper(const IndexFile *checkout_index, DIR *dir, const char *prefix,
                       GPtrArray *touched)
{
    for (struct dirent *entry; (entry = tree_next(dir));) {
        g_autofree char *path = work_tree_join(prefix, entry->d_name);
        IndexRange below = index_file_below(checkout_index, path);
        g_autoptr(DIR) child =
            below.first < below.end ? tree_open(dirfd(dir), entry->d_name) : NULL;
        if (child && is_merged(dirfd(child)))
            walk_upper(checkout_index, child, path, touched);
        else
            g_ptr_array_add(touched, g_steal_pointer(&path));
    }
}

GPtrArray *touched_paths_of_overlay(const char *upper, const IndexFile *checkout_index,
                                    GError **error)
{
    g_autoptr(DIR) top = open_top(upper, error);
    if (!top)
        return NULL;
    GPtrArray *touched = g_ptr_array_new_with_free_func(g_free);
    walk_upper(checkout_index, top, "", touched);
    return touched;
}

static bool make_readable(int dir_fd, const char *name, int depth)
{
    struct stat status;
    if (fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    /* Opening a socket fails at once. Just removing the pipe would uncover an overlay's lower
     * file. */
    if (S_ISFIFO(status.st_mode))
        return unlinkat(dir_fd, name, 0) == 0 && mknodat(dir_fd, name, S_IFSOCK, 0) == 0;
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
        return false;
    /* A directory gets a mode that a later scan still sees as changed. */
    mode_t needed = S_ISDIR(status.st_mode) ? S_IRUSR | S_IXUSR : S_IRUSR;
    bool changed = (status.st_mode & needed) != needed &&
                   fchmodat(dir_fd, name, (status.st_mode & S_IRWXU) | needed, 0) == 0;
    g_autoptr(DIR) dir = depth < READABLE_DEPTH_MAX ? tree_open(dir_fd, name) : NULL;
    for (struct dirent *entry; dir && (entry = tree_next(dir));)
        changed |= make_readable(dirfd(dir), entry->d_name, depth + 1);
    return changed;
}

bool touched_paths_make_readable(const char *tree, const GPtrArray *paths)
{
    g_autoptr(DIR) top = open_top(tree, NULL);
    bool changed = false;
    for (guint i = 0; top && i < paths->len; i++) {
        g_autofree char *parent = g_path_get_dirname(paths->pdata[i]);
        g_autofree char *name = g_path_get_basename(paths->pdata[i]);
        AUTO_CLOSE int fd = open_beneath(dirfd(top), parent, O_PATH | O_DIRECTORY, NULL);
        changed |= fd >= 0 && make_readable(fd, name, 0);
    }
    return changed;
}
