#include "base/secret.h"

#include "base/fd.h"

#include <sys/stat.h>

struct Secret {
    char *name;
    size_t len;
    char value[];
};

Secret *secret_new(const char *name, Span value)
{
    Secret *secret = g_malloc0(sizeof *secret + value.len + 1);
    secret->name = g_strdup(name);
    secret->len = value.len;
    if (value.data)
        memcpy(secret->value, value.data, value.len);
    return secret;
}

void secret_free(Secret *secret)
{
    if (!secret)
        return;
    explicit_bzero(secret->value, secret->len);
    g_free(secret->name);
    g_free(secret);
}

const char *secret_name(const Secret *secret)
{
    return secret->name;
}

Span secret_reveal(const Secret *secret)
{
    return (Span){secret->value, secret->len};
}

GPtrArray *secret_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)secret_free);
}

const Secret *secret_list_find(const GPtrArray *secrets, const char *name)
{
    for (guint i = 0; secrets && i < secrets->len; i++)
        if (g_str_equal(secret_name(secrets->pdata[i]), name))
            return secrets->pdata[i];
    return NULL;
}

int secret_list_to_fd(const GPtrArray *secrets, GError **error)
{
    AUTO_CLOSE int fd = fd_from_bytes(span_of(""), error);
    for (guint i = 0; fd >= 0 && secrets && i < secrets->len; i++) {
        const Secret *secret = secrets->pdata[i];
        if (strlen(secret->value) != secret->len) {
            error_set(error, "the value of %s holds a NUL byte", secret->name);
            return -1;
        }
        if (!fd_write_all(fd, (Span){secret->name, strlen(secret->name) + 1}, error) ||
            !fd_write_all(fd, (Span){secret->value, secret->len + 1}, error))
            return -1;
    }
    return take_fd(&fd);
}

GPtrArray *secret_list_from_fd(int fd, GError **error)
{
    struct stat info;
    if (fstat(fd, &info) < 0 || info.st_size > (off_t)SECRET_COUNT_MAX * 2 * SECRET_BYTES_MAX) {
        error_set_internal(error,
                           "a helper of Postern's was given no list of the run's secrets, or one "
                           "over its limit");
        return NULL;
    }
    g_autoptr(Secret) all = secret_new("", (Span){NULL, (size_t)info.st_size});
    if (pread(fd, all->value, all->len, 0) != info.st_size || ftruncate(fd, 0) < 0) {
        error_set_errno(error, "a helper of Postern's cannot read the list of the run's secrets");
        return NULL;
    }
    GPtrArray *secrets = secret_list_new();
    Span rest = secret_reveal(all);
    for (Span name, value; span_take(&rest, '\0', &name) && span_take(&rest, '\0', &value);)
        g_ptr_array_add(secrets, secret_new(name.data, value));
    return secrets;
}
