#include "state/config_save.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/yaml.h"
#include "policy/config/config_edit.h"
#include "state/operator_config.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Returns the real path of the file, which is made, empty, if it or a symlink's target is missing.
 * Opening it also refuses a file that the user has made read-only. */
static char *find_file(const char *path, GError **error)
{
    g_autofree char *dir = g_path_get_dirname(path);
    if (!file_make_dirs(dir, error))
        return NULL;
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0600);
    char *real = fd < 0 ? NULL : realpath(path, NULL);
    if (!real)
        error_set_errno(error, "cannot write %s", path);
    return real;
}

static bool replace(const char *path, const struct stat *old, Span bytes, GError **error)
{
    g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
    AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);
    if (fd >= 0 && fchown(fd, old->st_uid, old->st_gid) == 0 &&
        fchmod(fd, old->st_mode & ALLPERMS) == 0 && fd_write_all(fd, bytes, NULL) &&
        fsync(fd) == 0 && rename(draft, path) == 0)
        return true;
    error_set_errno(error, "cannot write %s", path);
    if (fd >= 0)
        unlink(draft);
    return false;
}

/* The room is claimed first, so that a full disk leaves the file as it was. */
static bool overwrite(const char *path, Span bytes, GError **error)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    return (fd >= 0 &&
            (fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)bytes.len) == 0 || errno == EOPNOTSUPP) &&
            fd_write_all(fd, bytes, NULL) && ftruncate(fd, (off_t)bytes.len) == 0 &&
            fsync(fd) == 0) ||
           fail_errno(error, "cannot write %s", path);
}

/* Replaces the file in one step where it can. It cannot if the file has a hard link, is a mount
 * point, belongs to someone else or is in a read-only directory. */
static bool store(const char *path, Span bytes, GError **error)
{
    struct stat old;
    if (stat(path, &old) < 0 || !S_ISREG(old.st_mode))
        return fail(error, "cannot write %s: it is not a plain file", path);
    g_autoptr(GError) cause = NULL;
    if (old.st_nlink == 1 && replace(path, &old, bytes, &cause))
        return true;
    if (cause && cause->code != EBUSY && cause->code != EPERM && cause->code != EACCES &&
        cause->code != EROFS)
        return fail(error, "%s", cause->message);
    return overwrite(path, bytes, error);
}

bool config_save_rule(const char *named, const Setting *rule, bool *is_new, GError **error)
{
    g_autofree char *path = operator_config_path(named);
    /* This reports a config.yml, which a new config.yaml would hide for good. */
    bool is_first = !named && !g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
    g_autoptr(Config) usual = is_first ? operator_config_load(NULL, NULL, error) : NULL;
    if (is_first && !usual)
        return false;
    g_autofree char *real = find_file(path, error);
    g_autofree char *dir = real ? g_path_get_dirname(real) : NULL;
    AUTO_CLOSE int lock = dir ? file_lock(dir, LOCK_EX, error) : -1;
    g_autoptr(GString) old = lock >= 0 ? file_read(AT_FDCWD, real, YAML_BYTES_MAX, error) : NULL;
    g_autoptr(GString) new = old ? config_edit_allow(path, span_of_string(old), rule, error) : NULL;
    *is_new = new && !g_string_equal(old, new);
    return new && (!*is_new || store(real, span_of_string(new), error));
}
