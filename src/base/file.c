#include "base/file.h"

#include "base/fd.h"

#include <fcntl.h>

GString *file_read(int dir_fd, const char *path, size_t limit, GError **error)
{
    AUTO_CLOSE int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0) {
        error_set_errno(error, "cannot open %s", path);
        return NULL;
    }
    GString *bytes = fd_read_all(fd, limit, error);
    if (!bytes)
        g_prefix_error(error, "%s: ", path);
    return bytes;
}

char *file_read_value(const char *path, size_t limit, GError **error)
{
    g_autoptr(GString) text = file_read(AT_FDCWD, path, limit, error);
    if (!text)
        return NULL;
    g_autofree char *value = g_strstrip(span_dup(span_without_bom(span_of_string(text))));
    if (*value && strlen(text->str) == text->len)
        return g_steal_pointer(&value);
    error_set(error, "%s is empty, or is not text", path);
    return NULL;
}

bool file_write_control(int dir_fd, const char *path, const char *text, GError **error)
{
    AUTO_CLOSE int fd = openat(dir_fd, path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || write(fd, text, strlen(text)) < 0)
        return fail_errno(error, "cannot write %s", path);
    return true;
}

bool file_replace(const char *path, Span bytes, bool durable, GError **error)
{
    /* g_file_set_contents_full() syncs whenever it replaces a file, which a start cannot afford. */
    g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
    AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "cannot write %s", path);
    if (!fd_write_all(fd, bytes, NULL) || (durable && fsync(fd) < 0) || rename(draft, path) < 0) {
        error_set_errno(error, "cannot write %s", path);
        unlink(draft);
        return false;
    }
    if (!durable)
        return true;
    g_autofree char *parent = g_path_get_dirname(path);
    AUTO_CLOSE int parent_fd = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (parent_fd < 0 || fsync(parent_fd) < 0)
        return fail_errno(error, "cannot sync %s", parent);
    return true;
}

int file_create_anew(const char *path, GError **error)
{
    unlink(path);
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        error_set_errno(error, "cannot write %s", path);
    return fd;
}

gint64 file_time_age_us(struct timespec time)
{
    return g_get_real_time() - time.tv_sec * G_USEC_PER_SEC - time.tv_nsec / 1000;
}

bool file_time_is_before(struct timespec a, struct timespec b)
{
    return a.tv_sec < b.tv_sec || (a.tv_sec == b.tv_sec && a.tv_nsec < b.tv_nsec);
}

bool file_make_dirs(const char *path, GError **error)
{
    if (g_mkdir_with_parents(path, 0700) < 0)
        return fail_errno(error, "cannot make the directory %s", path);
    return true;
}

/* Not every file system has O_TMPFILE. */
int file_open_nameless(const char *dir, GError **error)
{
    g_autofree char *path = g_build_filename(dir, "spool.XXXXXX", NULL);
    AUTO_CLOSE int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0 && unlink(path) == 0)
        return take_fd(&fd);
    error_set_errno(error, "cannot make a file in %s", dir);
    return -1;
}

int file_lock(const char *path, int how, GError **error)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && TEMP_FAILURE_RETRY(flock(fd, how)) == 0)
        return take_fd(&fd);
    if (errno == EWOULDBLOCK)
        error_set_as(ERROR_BUSY, error, "cannot lock %s: another process has it", path);
    else
        error_set_errno(error, "cannot lock %s", path);
    return -1;
}
