#include "vault/run_values.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"
#include "vault/store_file.h"

#include <fcntl.h>

static json_t *entry_of(const char *id)
{
    return json_pack("{s:s, s:s, s:s, s:{}}", "class", "run", "scope", id, "name", "values",
                     "meta");
}

static bool save(const Keys *keys, const char *key_name, const char *state, const char *id,
                 json_t *access, Span values, bool durable, GError **error)
{
    g_autoptr(json_t) entry = entry_of(id);
    if (!keys_seal(keys, key_name, entry, values, error))
        return false;
    json_object_set(entry, "access", access);
    g_autofree char *path = store_file_run_path(state, id), *text = json_print(entry, true);
    return file_replace(path, span_of(text), durable, error);
}

/* The names come from `id`, so a file that was copied from another run does not open. */
static GBytes *load(const Keys *keys, const char *state, const char *id, GError **error)
{
    g_autoptr(json_t) entry = store_file_load_run(state, id, error);
    if (!entry)
        return NULL;
    json_object_update_new(entry, entry_of(id));
    const char *key_name = json_get_string(entry, "key");
    if (keys_is_local(key_name) && !keys_has_local(keys, key_name)) {
        error_set(error, "the key %s is not in %s", key_name, keys->dir);
        return NULL;
    }
    return keys_open(keys, entry, error);
}

bool run_values_seal(const Keys *keys, const char *key_name, const char *state, const char *id,
                     json_t *access, int fd, GError **error)
{
    lseek(fd, 0, SEEK_SET);
    g_autoptr(GString) values = fd_read_all(fd, STORE_BYTES_MAX, error);
    return values && save(keys, key_name, state, id, access, span_of_string(values), false, error);
}

bool run_values_open(const Keys *keys, const char *state, const char *id, int fd, GError **error)
{
    g_autoptr(GBytes) values = load(keys, state, id, error);
    return values && fd_write_all(fd, span_of_bytes(values), error);
}

bool run_values_rotate(const Keys *keys, const char *key_name, const char *state, json_t *access,
                       GError **error)
{
    g_autofree char *path = g_build_filename(state, "runs", ".", NULL);
    g_autoptr(DIR) runs = tree_open(AT_FDCWD, path);
    for (struct dirent *run; runs && (run = tree_next(runs));) {
        g_autoptr(GBytes) values = load(keys, state, run->d_name, NULL);
        if (values &&
            !save(keys, key_name, state, run->d_name, access, span_of_bytes(values), true, error))
            return fail_prefix(error, "the secrets of run %s: ", run->d_name);
    }
    return true;
}
