#include "server/secrets/keyring.h"

#include "base/file.h"
#include "vault/client.h"
#include "vault/keys.h"

#include <errno.h>
#include <sodium.h>
#include <unistd.h>

enum {
    TOKEN_BYTES = 32
};

typedef struct {
    NetSettings net;
    char *dir;
    Keys keys;
} OpenKeys;

static void open_keys_clear(OpenKeys *open)
{
    net_settings_clear(&open->net);
    g_free(open->dir);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpenKeys, open_keys_clear)

static bool open_keys(OpenKeys *open, const Server *server, GError **error)
{
    open->dir = vault_key_dir(server->config);
    open->keys = (Keys){open->dir, &open->net};
    return net_settings_init(&open->net, server->forge.settings, server->dir, error);
}

static json_t *bound_copy(const json_t *entry)
{
    json_t *copy = json_copy((json_t *)entry);
    json_object_set_new(copy, "scope",
                        json_sprintf("%s/%s", json_get_string(entry, "workspace"),
                                     json_get_string(entry, "scope")));
    return copy;
}

static bool seal(const Keys *keys, const char *key, json_t *entry, GError **error)
{
    g_autoptr(json_t) bound = bound_copy(entry);
    if (!keys_seal(keys, key, bound, db_bytes(entry, "value"), error))
        return false;
    json_object_del(bound, "scope");
    json_object_update(entry, bound);
    json_object_del(entry, "value");
    return true;
}

static bool unseal(const Keys *keys, json_t *entry, GError **error)
{
    g_autoptr(json_t) bound = bound_copy(entry);
    g_autoptr(GBytes) value = keys_open(keys, bound, error);
    if (!value)
        return fail_prefix(error, "the secret %s of the scope %s: ", json_get_string(entry, "name"),
                           json_get_string(entry, "scope"));
    json_object_set_new(entry, "value",
                        json_stringn(g_bytes_get_data(value, NULL), g_bytes_get_size(value)));
    return true;
}

/* The entry that holds the server's own key. New entries are sealed under the same master key as
 * this one. */
static json_t *own_entry(Db *db)
{
    return json_object_get(
        db_row(db, "SELECT value AS entry_json FROM settings WHERE name = 'key'"), "entry");
}

/* Returns the name of the master key to use from now on. A server whose key directory is a
 * read-only copy cannot make a key, so the operator names one in the file "current". */
static char *make_key(const Server *server, const Keys *keys, GError **error)
{
    const char *kms_key = config_text(server->config, KEY_SECRETS_KMS_KEY);
    g_autofree char *path = g_build_filename(keys->dir, "current", NULL);
    if (kms_key || (access(path, F_OK) < 0 && errno == ENOENT))
        return g_strdup(kms_key) ?: keys_make_local(keys, error);
    g_autofree char *id = file_read_value(path, NAME_MAX, error);
    g_autofree char *name = id ? g_strconcat("local:", id, NULL) : NULL;
    return name && (keys_has_local(keys, name) ||
                    fail(error,
                         "%s must hold the name, a UUID, of a key file in the same directory",
                         path))
               ? g_steal_pointer(&name)
               : NULL;
}

static bool make_own_entry(const Server *server, Db *db, const Keys *keys, GError **error)
{
    g_autofree char *value = keyring_new_token(""), *key = make_key(server, keys, error);
    g_autoptr(json_t) entry =
        json_pack("{s:s, s:s, s:s, s:s, s:{}, s:s}", "workspace", "", "class", "server", "scope",
                  "server", "name", "key", "meta", "value", value);
    if (!key || !seal(keys, key, entry, error))
        return false;
    db_rows(db, "INSERT INTO settings VALUES ('key', $1) ON CONFLICT DO NOTHING", JSON(entry));
    db_commit(db);
    return true;
}

bool keyring_open(Server *server, Db *db, GError **error)
{
    g_auto(OpenKeys) open = {0};
    if (!open_keys(&open, server, error) ||
        (!own_entry(db) && !db_failure(db) && !make_own_entry(server, db, &open.keys, error)))
        return false;
    json_t *entry = own_entry(db);
    if (!entry)
        return fail(error, "the database failed: %s", db_failure(db)->message);
    if (!unseal(&open.keys, entry, error))
        return fail_prefix(error, "cannot decrypt the server's key; all servers that share a "
                                  "database need the same secrets.key_dir, or KMS: ");
    Span value = db_bytes(entry, "value");
    crypto_generichash(server->seal_key.bytes, SEAL_KEY_BYTES, (const guchar *)"seal", 4,
                       (const guchar *)value.data, value.len);
    crypto_generichash(server->mac_key.bytes, SEAL_KEY_BYTES, (const guchar *)"mac", 3,
                       (const guchar *)value.data, value.len);
    return true;
}

bool keyring_seal_entry(Server *server, Db *db, json_t *entry, GError **error)
{
    g_auto(OpenKeys) open = {0};
    const char *key = json_get_string(own_entry(db), "key");
    return (key || fail(error, "cannot encrypt the secret, because the server's key could not be "
                               "read from the database")) &&
           open_keys(&open, server, error) && seal(&open.keys, key, entry, error);
}

bool keyring_open_entries(Server *server, json_t *entries, GError **error)
{
    g_auto(OpenKeys) open = {0};
    if (json_array_size(entries) > 0 && !open_keys(&open, server, error))
        return false;
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (!unseal(&open.keys, json_array_get(entries, i), error))
            return false;
    return true;
}

/* Entries are updated one at a time, and only if nobody has replaced them meanwhile. The old key
 * is kept, since backups need it. */
json_t *keyring_rotate(Server *server, Db *db, GError **error)
{
    g_auto(OpenKeys) open = {0};
    json_t *own = own_entry(db);
    g_autofree char *key =
        own && open_keys(&open, server, error) ? make_key(server, &open.keys, error) : NULL;
    if (!key || !unseal(&open.keys, own, error) || !seal(&open.keys, key, own, error))
        return NULL;
    db_rows(db, "UPDATE settings SET value = $1 WHERE name = 'key'", JSON(own));
    db_commit(db);
    const json_t *entries = db_rows(db, "SELECT * FROM secrets");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        g_autofree char *before = g_strdup(json_get_string(entry, "sealed"));
        if (!unseal(&open.keys, entry, error) || !seal(&open.keys, key, entry, error))
            return NULL;
        db_rows(
            db,
            "UPDATE secrets SET key = $1, wrapped = $2, sealed = $3 WHERE id = $4 AND sealed = $5",
            TEXT(key), FIELD(entry, "wrapped"), FIELD(entry, "sealed"), FIELD(entry, "id"),
            TEXT(before));
        db_commit(db);
    }
    return json_pack("{s:I, s:s}", "count", (json_int_t)json_array_size(entries), "key", key);
}

char *keyring_seal(const Server *server, const char *purpose, const char *text)
{
    return seal_close(&server->seal_key, purpose, span_of(text));
}

char *keyring_unseal(const Server *server, const char *purpose, const char *sealed)
{
    g_autoptr(GBytes) plain = sealed ? seal_open(&server->seal_key, purpose, sealed) : NULL;
    return plain ? g_strndup(g_bytes_get_data(plain, NULL), g_bytes_get_size(plain)) : NULL;
}

char *keyring_mac(const Server *server, const char *purpose, Span text)
{
    GHmac *hmac = g_hmac_new(G_CHECKSUM_SHA256, server->mac_key.bytes, SEAL_KEY_BYTES);
    g_hmac_update(hmac, (const guchar *)purpose, (gssize)strlen(purpose) + 1);
    g_hmac_update(hmac, (const guchar *)text.data, (gssize)text.len);
    char *mac = g_strdup(g_hmac_get_string(hmac));
    g_hmac_unref(hmac);
    return mac;
}

char *keyring_new_token(const char *prefix)
{
    unsigned char bytes[TOKEN_BYTES];
    char hex[2 * TOKEN_BYTES + 1];
    randombytes_buf(bytes, sizeof bytes);
    return g_strconcat(prefix, sodium_bin2hex(hex, sizeof hex, bytes, sizeof bytes), NULL);
}

char *keyring_hash(const char *token)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, token, -1);
}

bool keyring_equal(const char *a, const char *b)
{
    return a && b && strlen(a) == strlen(b) && sodium_memcmp(a, b, strlen(a)) == 0;
}
