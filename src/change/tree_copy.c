#include "change/tree_copy.h"

#include "base/fd.h"
#include "base/tree.h"

#include <fcntl.h>
#include <sys/sendfile.h>

typedef struct {
    int from_dir;
    const char *from_name;
    int to_dir;
    const char *to_name;
    const char *path;
    unsigned depth;
} Entry;

static bool spend(uint64_t *left, uint64_t amount)
{
    if (amount > *left) {
        errno = EFBIG;
        return false;
    }
    *left -= amount;
    return true;
}

static bool copy_data(TreeCopy *copy, int from, int to, off_t size)
{
    for (off_t at = 0, end; at < size; at = end) {
        if ((at = lseek(from, at, SEEK_DATA)) < 0)
            return errno == ENXIO;
        end = lseek(from, at, SEEK_HOLE);
        if (end < 0 || !spend(&copy->bytes_left, (uint64_t)(end - at)) ||
            lseek(to, at, SEEK_SET) < 0)
            return false;
        for (ssize_t count = 1; at < end && count > 0;)
            if ((count = sendfile(to, from, &at, (size_t)(end - at))) < 0)
                return false;
    }
    return true;
}

static bool copy_file(TreeCopy *copy, const Entry *entry, int from, const struct stat *info)
{
    AUTO_CLOSE int to =
        openat(entry->to_dir, entry->to_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
               info->st_mode & S_IXUSR ? 0777 : 0666);
    return to >= 0 && copy_data(copy, from, to, info->st_size) &&
           ftruncate(to, info->st_size) == 0 &&
           futimens(to, (struct timespec[]){info->st_atim, info->st_mtim}) == 0;
}

static bool copy_entry(TreeCopy *copy, const Entry *entry, GError **error);

static bool name_failure(const Entry *entry, GError **error)
{
    return fail_errno(error, "cannot copy %s", *entry->path ? entry->path : entry->from_name);
}

static int make_directory(const Entry *entry)
{
    if (entry->to_dir == TREE_COPY_NOWHERE)
        return TREE_COPY_NOWHERE;
    return mkdirat(entry->to_dir, entry->to_name, 0777) < 0
               ? -1
               : openat(entry->to_dir, entry->to_name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
}

static bool copy_directory(TreeCopy *copy, const Entry *entry, int from, GError **error)
{
    if (entry->depth == TREE_COPY_DEPTH_MAX)
        return fail(error, "%s is over %d directories deep", entry->path, TREE_COPY_DEPTH_MAX);
    g_autoptr(DIR) dir = tree_open(from, ".");
    AUTO_CLOSE int to = dir ? make_directory(entry) : -1;
    if (to == -1)
        return name_failure(entry, error);
    for (const struct dirent *each; (errno = 0, each = tree_next(dir));) {
        g_autofree char *path = g_build_filename(entry->path, each->d_name, NULL);
        Entry child = {dirfd(dir), each->d_name, to, each->d_name, path, entry->depth + 1};
        if (!copy_entry(copy, &child, error))
            return false;
    }
    return errno == 0 || name_failure(entry, error);
}

static bool copy_content(TreeCopy *copy, const Entry *entry, GError **error)
{
    /* While a run is live, the entry may have become something else since it was looked at. */
    AUTO_CLOSE int from =
        open_in_mount(entry->from_dir, entry->from_name, O_RDONLY | O_NONBLOCK | O_NOCTTY, NULL);
    struct stat info;
    if (from < 0 || fstat(from, &info) < 0)
        return errno == ENOENT || name_failure(entry, error);
    if (S_ISDIR(info.st_mode))
        return copy_directory(copy, entry, from, error);
    return !S_ISREG(info.st_mode) || copy_file(copy, entry, from, &info) ||
           name_failure(entry, error);
}

static bool copy_entry(TreeCopy *copy, const Entry *entry, GError **error)
{
    AUTO_CLOSE int fd = open_in_mount(entry->from_dir, entry->from_name, O_PATH | O_NOFOLLOW, NULL);
    if (fd < 0 && entry->depth > 0 && (errno == ENOENT || errno == EXDEV))
        return true;
    struct stat info;
    g_autofree char *link = NULL;
    if (fd < 0 || fstat(fd, &info) < 0 || !spend(&copy->entries_left, 1) ||
        (S_ISLNK(info.st_mode) && readlinkat(fd, "", link = g_malloc0(PATH_MAX + 1), PATH_MAX) < 0))
        return name_failure(entry, error);
    if ((copy->wants && !copy->wants(copy->data, entry->path, &info, link)) ||
        !(link || S_ISDIR(info.st_mode) || S_ISREG(info.st_mode)))
        return true;
    mode_t needed = S_ISDIR(info.st_mode) ? S_IRUSR | S_IXUSR : S_IRUSR;
    if (copy->makes_readable && !link && (info.st_mode & needed) != needed &&
        fchmodat(entry->from_dir, entry->from_name, (info.st_mode & ACCESSPERMS) | needed, 0) < 0)
        return name_failure(entry, error);
    if (entry->to_dir == TREE_COPY_NOWHERE)
        return !S_ISDIR(info.st_mode) || copy_directory(copy, entry, fd, error);
    if (link ? symlinkat(link, entry->to_dir, entry->to_name) < 0 && !name_failure(entry, error)
             : !copy_content(copy, entry, error))
        return false;
    const Identity *owner = copy->owner;
    return !owner || owner->kind == IDENTITY_ROOTLESS ||
           fchownat(entry->to_dir, entry->to_name, owner->uid, owner->gid, AT_SYMLINK_NOFOLLOW) ==
               0 ||
           errno == ENOENT || name_failure(entry, error);
}

bool tree_copy(TreeCopy *copy, int from_dir, const char *from_name, int to_dir, const char *to_name,
               GError **error)
{
    return copy_entry(copy, &(Entry){from_dir, from_name, to_dir, to_name, ""}, error);
}
