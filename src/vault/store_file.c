#include "vault/store_file.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>

static bool check(json_t *store, GError **error)
{
    json_int_t format;
    if (!json_take(store, error, "{s:I}", "format", &format))
        return false;
    if (format > STORE_FORMAT)
        return fail(error, "the secret store is from a later Postern; upgrade Postern to use it");
    if (!json_take(store, error, "{s:[], s:[]}", "entries", "retired"))
        return false;
    const json_t *entries = json_object_get(store, "entries");
    const char *word;
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (!json_take(json_array_get(entries, i), error, "{s:s, s:s, s:s, s:{}, s:s, s:s, s:s}",
                       "class", &word, "scope", &word, "name", &word, "meta", "key", &word,
                       "wrapped", &word, "sealed", &word))
            return false;
    return true;
}

json_t *store_file_load(const char *state, GError **error)
{
    g_autofree char *path = g_build_filename(state, "secrets", "store.json", NULL);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) text = file_read(AT_FDCWD, path, STORE_BYTES_MAX, &cause);
    if (!text && cause->code == ENOENT)
        return json_pack("{s:i, s:[], s:[]}", "format", STORE_FORMAT, "entries", "retired");
    g_autoptr(json_t) store = text ? json_parse(span_of_string(text), &cause) : NULL;
    if (store && check(store, &cause))
        return g_steal_pointer(&store);
    error_set(error, "cannot read %s: %s", path, cause->message);
    return NULL;
}

bool store_file_save(const char *state, const json_t *store, GError **error)
{
    g_autofree char *path = g_build_filename(state, "secrets", "store.json", NULL);
    g_autofree char *text = json_print(store, true);
    if (strlen(text) > STORE_BYTES_MAX)
        return fail(error, "the secret store would be over %d MiB", STORE_BYTES_MAX >> 20);
    return file_replace(path, span_of(text), true, error);
}

gssize store_file_find(const json_t *store, const json_t *wanted)
{
    const json_t *entries = json_object_get(store, "entries");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        bool same = true;
        for (const char *const *key = (const char *const[]){"class", "scope", "name", NULL}; *key;
             key++)
            same &= json_equal(json_object_get(json_array_get(entries, i), *key),
                               json_object_get(wanted, *key));
        if (same)
            return (gssize)i;
    }
    return -1;
}

char *store_file_run_path(const char *state, const char *id)
{
    return g_build_filename(state, "runs", id, "secrets.json", NULL);
}

json_t *store_file_load_run(const char *state, const char *id, GError **error)
{
    g_autofree char *path = store_file_run_path(state, id);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) text = file_read(AT_FDCWD, path, STORE_BYTES_MAX, &cause);
    g_autoptr(json_t) entry = text ? json_parse(span_of_string(text), &cause) : NULL;
    const char *word;
    if (entry && json_take(entry, &cause, "{s:s, s:s, s:s, s:{}}", "key", &word, "wrapped", &word,
                           "sealed", &word, "access"))
        return g_steal_pointer(&entry);
    if (!text && cause->code == ENOENT)
        error_set(error, "the run's secrets were not kept");
    else
        error_set(error, "cannot read %s: %s", path, cause->message);
    return NULL;
}
