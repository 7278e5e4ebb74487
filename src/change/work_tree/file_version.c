#include "change/work_tree/file_version.h"

#include "base/fd.h"
#include "base/file.h"
#include "change/commits/text_merge.h"
#include "workspace/git/work_tree.h"

#include <fcntl.h>
#include <limits.h>

GBytes *file_version_map(int fd, const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fd, FALSE, &cause);
    if (!mapped)
        error_set(error, "cannot read %s: %s", path, cause->message);
    return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}

/* A `limit` of 0 maps the file. */
static GBytes *read_content(int fd, const char *path, mode_t mode, size_t limit, GError **error)
{
    if (S_ISLNK(mode)) {
        char target[PATH_MAX];
        ssize_t size = readlinkat(fd, "", target, sizeof target);
        if (size < 0)
            error_set_errno(error, "cannot read %s", path);
        return size < 0 ? NULL : g_bytes_new(target, (size_t)size);
    }
    if (limit == 0)
        return file_version_map(fd, path, error);
    GString *content = fd_read_all(fd, limit, error);
    return content ? g_string_free_to_bytes(content) : NULL;
}

bool file_version_copy(int root_fd, const char *path, size_t limit, FileVersion *version,
                       GError **error)
{
    struct stat status;
    if (!work_tree_stat(root_fd, path, &status, error))
        return false;
    mode_t mode = status.st_mode;
    if (!S_ISLNK(mode) && !S_ISREG(mode))
        return true;
    /* By now, the path may be a named pipe. */
    int flags = S_ISLNK(mode) ? O_PATH | O_NOFOLLOW : O_RDONLY | O_NONBLOCK;
    AUTO_CLOSE int fd = open_beneath(root_fd, path, flags, error);
    *version = (FileVersion){mode, fd < 0 ? NULL : read_content(fd, path, mode, limit, error)};
    return version->content != NULL;
}

bool file_version_read(int root_fd, const char *path, FileVersion *version, GError **error)
{
    return file_version_copy(root_fd, path, 0, version, error);
}

FileVersion file_version_share(const FileVersion *version)
{
    return (FileVersion){version->mode, version->content ? g_bytes_ref(version->content) : NULL};
}

Span file_version_span(const FileVersion *version)
{
    size_t size = 0;
    const char *data = version->content ? g_bytes_get_data(version->content, &size) : NULL;
    return (Span){data ?: "", size};
}

bool file_version_same_content(const FileVersion *a, const FileVersion *b)
{
    return (a->mode & S_IFMT) == (b->mode & S_IFMT) &&
           span_same(file_version_span(a), file_version_span(b));
}

bool file_version_merge(const char *dir, const FileVersion *const sides[3], FileVersion *merged,
                        GError **error)
{
    static const char *const names[] = {"base", "ours", "theirs"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(dir, names[i], NULL);
        if (!S_ISREG(sides[i]->mode))
            return true;
        if (!file_replace(path, file_version_span(sides[i]), false, error))
            return false;
    }
    AUTO_CLOSE int dir_fd = open(dir, O_PATH | O_CLOEXEC);
    bool clean;
    return text_merge(&(Git){.cwd = dir, .git_dir = dir}, MERGE_STRICT, &clean, error) &&
           (!clean || file_version_read(dir_fd, "ours", merged, error));
}

mode_t file_version_permissions(mode_t old, bool is_executable)
{
    old &= 0777;
    if (is_executable == ((old & S_IXUSR) != 0))
        return old;
    return is_executable ? old | (old & 0444) >> 2 : old & 0666;
}

void file_version_clear(FileVersion *version)
{
    g_clear_pointer(&version->content, g_bytes_unref);
}
