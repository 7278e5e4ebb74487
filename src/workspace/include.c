#include "workspace/include.h"

#include "base/fd.h"
#include "base/tree.h"
#include "workspace/git/work_tree.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>

enum {
    DEPTH_MAX = 128,
    CHUNK_BYTES = 1 << 30,
};

/* The same directory in the user's tree and in the run's. */
typedef struct {
    int from_fd;
    int to_fd;
    int depth;
} Level;

bool include_copy_bytes(int from_fd, int to_fd)
{
    if (ioctl(to_fd, FICLONE, from_fd) == 0)
        return true;
    ssize_t count;
    do
        count = TEMP_FAILURE_RETRY(sendfile(to_fd, from_fd, NULL, CHUNK_BYTES));
    while (count > 0);
    return count == 0;
}

static bool copy_leaf(const Level *level, const char *name, const struct stat *status)
{
    if (S_ISLNK(status->st_mode)) {
        char text[PATH_MAX] = "";
        return readlinkat(level->from_fd, name, text, sizeof text - 1) >= 0 &&
               symlinkat(text, level->to_fd, name) == 0;
    }
    AUTO_CLOSE int from = open_beneath(level->from_fd, name, O_RDONLY | O_NONBLOCK, NULL);
    AUTO_CLOSE int to =
        from < 0 ? -1 : open_beneath(level->to_fd, name, O_WRONLY | O_CREAT | O_EXCL, NULL);
    /* Build tools compare times. */
    return to >= 0 && include_copy_bytes(from, to) && fchmod(to, status->st_mode & 0777) == 0 &&
           futimens(to, (struct timespec[]){status->st_atim, status->st_mtim}) == 0;
}

static bool copy(const Inclusion *inclusion, const Level *level, const char *path, bool listed,
                 GError **error);

static bool copy_children(const Inclusion *inclusion, const Level *level, const char *path,
                          const char *name, bool listed, GError **error)
{
    if (level->depth == DEPTH_MAX)
        return fail(error, "%s is more than %d directories deep", path, DEPTH_MAX);
    g_autoptr(DIR) from = tree_open(level->from_fd, name);
    AUTO_CLOSE int to_fd = from ? open_beneath(level->to_fd, name, O_PATH | O_DIRECTORY, NULL) : -1;
    if (to_fd < 0)
        return fail_errno(error, "cannot copy %s", path);
    Level below = {dirfd(from), to_fd, level->depth + 1};
    for (struct dirent *entry; (entry = tree_next(from));) {
        g_autofree char *child = work_tree_join(path, entry->d_name);
        bool is_skipped = inclusion->skipped && g_hash_table_contains(inclusion->skipped, child);
        if (!is_skipped && work_tree_path_is_plain(entry->d_name) &&
            !copy(inclusion, &below, child, listed, error))
            return false;
    }
    return true;
}

/* `listed` says that a directory above is in `copied` already. */
static bool copy(const Inclusion *inclusion, const Level *level, const char *path, bool listed,
                 GError **error)
{
    g_autofree char *name = g_path_get_basename(path);
    struct stat status;
    if (fstatat(level->from_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return fail_errno(error, "cannot copy %s", path);
    bool is_dir = S_ISDIR(status.st_mode);
    const IndexItem *item = index_file_find(inclusion->checkout_index, path);
    IndexRange below = index_file_below(inclusion->checkout_index, path);
    bool has_tracked = below.first < below.end;
    if ((item && item->mode != MODE_SUBMODULE) || ((item || has_tracked) && !is_dir) ||
        !(is_dir || S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)))
        return true;

    bool made = is_dir ? mkdirat(level->to_fd, name, 0755) == 0 : copy_leaf(level, name, &status);
    /* A path that exists already is a directory of the checkout, or came with an earlier
     * --include. */
    if (made ? fchownat(level->to_fd, name, inclusion->target->uid, inclusion->target->gid,
                        AT_SYMLINK_NOFOLLOW) < 0
             : errno != EEXIST)
        return fail_errno(error, "cannot copy %s", path);
    if (!listed && !has_tracked)
        g_ptr_array_add(inclusion->copied, g_strdup(path));
    return !is_dir || copy_children(inclusion, level, path, name, listed || !has_tracked, error);
}

char *include_resolve(const char *root, const char *dir, const char *name, GError **error)
{
    g_autofree char *full = g_canonicalize_filename(name, dir);
    g_autofree char *real = realpath(full, NULL);
    if (!path_is_within(full, root))
        error_set(error, "the path is outside the repository");
    else if (!real)
        error_set_errno(error, "cannot find the path");
    else if (!path_is_within(real, root))
        error_set(
            error,
            "a symlink in the path leads out of the repository; replace the symlink with a copy");
    else if (!g_str_equal(real, full))
        error_set(error, "the path goes through a symlink; name %s instead", real);
    else if (g_str_equal(full, root))
        error_set(error, "the path is the whole repository; name the ignored files or directories "
                         "that the run needs");
    else if (!work_tree_path_is_plain(full + strlen(root) + 1))
        error_set(error, "a .git directory is never shown to a run");
    else
        return g_strdup(full + strlen(root) + 1);
    return NULL;
}

bool include_copy_path(const Inclusion *inclusion, const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    for (char *end = strchr(path, '/'); end; end = strchr(end + 1, '/')) {
        g_autofree char *above = g_strndup(path, (size_t)(end - path));
        const IndexItem *item = index_file_find(inclusion->checkout_index, above);
        if (item && item->mode != MODE_SUBMODULE)
            return fail(error,
                        "%s is a file or a symlink in the commit that the run starts from, so "
                        "nothing can be copied below it",
                        above);
    }
    if (!bare_make_dir(inclusion->target, parent, error))
        return false;
    g_autoptr(DIR) from = tree_open(AT_FDCWD, inclusion->root);
    g_autoptr(DIR) to = from ? tree_open(AT_FDCWD, inclusion->target->path) : NULL;
    if (!to)
        return fail_errno(error, "cannot copy %s", path);
    AUTO_CLOSE int from_fd = open_beneath(dirfd(from), parent, O_PATH | O_DIRECTORY, error);
    AUTO_CLOSE int to_fd =
        from_fd < 0 ? -1 : open_beneath(dirfd(to), parent, O_PATH | O_DIRECTORY, error);
    return to_fd >= 0 && copy(inclusion, &(Level){from_fd, to_fd}, path, false, error);
}

void include_append_rule(GString *rules, const char *path)
{
    g_string_append_c(rules, '/');
    for (const char *at = path; *at; at++) {
        if (strchr("\\*?[ ", *at))
            g_string_append_c(rules, '\\');
        /* A rule cannot hold a line break. */
        g_string_append_c(rules, *at == '\n' || *at == '\r' ? '?' : *at);
    }
    g_string_append_c(rules, '\n');
}
