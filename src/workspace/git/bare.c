#include "workspace/git/bare.h"

#include "base/fd.h"
#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
    TEXT_MAX = 64 * 1024 * 1024
};

static bool make_dir(const BareDir *dir, const char *path, GError **error)
{
    if (mkdir(path, 0755) == 0 ? lchown(path, dir->uid, dir->gid) < 0 : errno != EEXIST)
        return fail_errno(error, "cannot make the directory %s", path);
    return true;
}

bool bare_make_dir(const BareDir *dir, const char *name, GError **error)
{
    g_autoptr(GString) path = g_string_new(dir->path);
    Span rest = span_of(name), part;
    while (make_dir(dir, path->str, error)) {
        if (!span_take(&rest, '/', &part))
            return true;
        g_string_append_printf(path, "/%.*s", (int)part.len, part.data);
    }
    return false;
}

int bare_open(const BareDir *dir, const char *name, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(name);
    if (!bare_make_dir(dir, parent, error))
        return -1;
    g_autofree char *path = g_build_filename(dir->path, name, NULL);
    /* A new file, because ext4 flushes one that was truncated when it is closed. */
    unlink(path);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0 || fchown(fd, dir->uid, dir->gid) < 0) {
        error_set_errno(error, "cannot write %s", path);
        return -1;
    }
    return take_fd(&fd);
}

bool bare_write(const BareDir *dir, const char *name, const char *text, GError **error)
{
    if (!text)
        return true;
    AUTO_CLOSE int fd = bare_open(dir, name, error);
    return fd >= 0 && fd_write_all(fd, span_of(text), error);
}

bool bare_read(const char *dir, const char *name, char **text, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(name, dir);
    *text = NULL;
    if (access(path, F_OK) < 0)
        return true;
    GString *bytes = file_read(AT_FDCWD, path, TEXT_MAX, error);
    if (bytes)
        *text = g_string_free(bytes, FALSE);
    return *text != NULL;
}

char *bare_quote(const char *path)
{
    g_autofree char *escaped = g_strescape(path, NULL);
    return g_strconcat("\"", escaped, "\"", NULL);
}

bool bare_create(const BareDir *dir, const BareSpec *spec, GError **error)
{
    g_autofree char *config = g_strdup_printf(
        "[core]\n\trepositoryformatversion = %d\n%s%s", spec->sha256,
        spec->sha256 ? "[extensions]\n\tobjectFormat = sha256\n" : "", spec->config ?: "");
    g_autoptr(GString) alternates = g_string_new("");
    for (const char *const *path = spec->borrow; path && *path; path++) {
        /* Not every git library reads the quoted form. */
        g_autofree char *line = strchr(*path, '\n') ? bare_quote(*path) : g_strdup(*path);
        g_string_append_printf(alternates, "%s\n", line);
    }
    return bare_make_dir(dir, "refs", error) && bare_write(dir, "config", config, error) &&
           bare_write(dir, "HEAD", spec->head ?: "ref: refs/heads/none\n", error) &&
           bare_write(dir, "objects/info/alternates", alternates->str, error) &&
           bare_write(dir, "shallow", spec->shallow, error);
}
