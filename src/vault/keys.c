#include "vault/keys.h"

#include "base/file.h"
#include "vault/kms.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define LOCAL "local:"

bool keys_is_local(const char *name)
{
    return g_str_has_prefix(name, LOCAL) && g_uuid_string_is_valid(name + strlen(LOCAL));
}

static char *path_of(const Keys *keys, const char *name)
{
    return g_build_filename(keys->dir, name + strlen(LOCAL), NULL);
}

bool keys_has_local(const Keys *keys, const char *name)
{
    g_autofree char *path = keys_is_local(name) ? path_of(keys, name) : NULL;
    return path && access(path, F_OK) == 0;
}

char *keys_make_local(const Keys *keys, GError **error)
{
    g_autofree char *id = g_uuid_string_random(), *name = g_strconcat(LOCAL, id, NULL);
    g_autofree char *path = path_of(keys, name);
    g_auto(SealKey) key;
    seal_key_make(&key);
    return file_make_dirs(keys->dir, error) &&
                   file_replace(path, (Span){(char *)key.bytes, sizeof key.bytes}, true, error)
               ? g_steal_pointer(&name)
               : NULL;
}

bool keys_remove_local(const Keys *keys, const char *name, GError **error)
{
    g_autofree char *path = keys_is_local(name) ? path_of(keys, name) : NULL;
    return !path || unlink(path) == 0 || errno == ENOENT ||
           fail_errno(error, "cannot remove %s", path);
}

static bool read_local(const Keys *keys, const char *name, SealKey *key, GError **error)
{
    g_autofree char *path = path_of(keys, name);
    GString *text = file_read(AT_FDCWD, path, SEAL_KEY_BYTES, error);
    g_autoptr(GBytes) bytes = text ? g_string_free_to_bytes(text) : NULL;
    if (!bytes)
        return fail_prefix(
            error,
            "the encryption key is missing; restore the key's file, or set the value again: ");
    return seal_key_from(key, bytes) ||
           fail(error, "%s is not a valid key file; restore it, or set the value again", path);
}

static json_t *context_of(const json_t *entry)
{
    return json_pack("{s:O, s:O, s:O}", "postern:class", json_object_get(entry, "class"),
                     "postern:name", json_object_get(entry, "name"), "postern:scope",
                     json_object_get(entry, "scope"));
}

/* Returns the associated data that ties a ciphertext to its entry. It is canonical JSON, so it does
 * not depend on how the file was formatted. */
static char *binding_of(const json_t *entry)
{
    g_autoptr(json_t) parts =
        json_pack("[O, O, O, O]", json_object_get(entry, "class"), json_object_get(entry, "scope"),
                  json_object_get(entry, "name"), json_object_get(entry, "meta"));
    char *dumped = json_dumps(parts, JSON_COMPACT | JSON_SORT_KEYS), *text = g_strdup(dumped);
    free(dumped);
    return text;
}

bool keys_seal(const Keys *keys, const char *key_name, json_t *entry, Span value, GError **error)
{
    g_auto(SealKey) own, outer;
    seal_key_make(&own);
    g_autofree char *binding = binding_of(entry), *wrapped = NULL;
    g_autoptr(json_t) context = context_of(entry);
    if (!keys_is_local(key_name))
        wrapped = kms_wrap(keys->net, key_name, context, &own, error);
    else if (read_local(keys, key_name, &outer, error))
        wrapped = seal_close(&outer, binding, (Span){(char *)own.bytes, sizeof own.bytes});
    if (!wrapped)
        return false;
    g_autofree char *sealed = seal_close(&own, binding, value);
    json_object_update_new(
        entry, json_pack("{s:s, s:s, s:s}", "key", key_name, "wrapped", wrapped, "sealed", sealed));
    return true;
}

GBytes *keys_open(const Keys *keys, const json_t *entry, GError **error)
{
    const char *key_name = json_get_string(entry, "key"),
               *wrapped = json_get_string(entry, "wrapped");
    g_auto(SealKey) own = {0}, outer = {0};
    g_autofree char *binding = binding_of(entry);
    g_autoptr(json_t) context = context_of(entry);
    bool local = keys_is_local(key_name);
    if (local ? !read_local(keys, key_name, &outer, error)
              : !kms_unwrap(keys->net, key_name, context, wrapped, &own, error))
        return NULL;
    g_autoptr(GBytes) unwrapped = local ? seal_open(&outer, binding, wrapped) : NULL;
    GBytes *value = !local || seal_key_from(&own, unwrapped)
                        ? seal_open(&own, binding, json_get_string(entry, "sealed"))
                        : NULL;
    if (!value)
        error_set(error, "the value cannot be decrypted, since its entry was changed, or moved "
                         "from another name; set it again");
    return value;
}
