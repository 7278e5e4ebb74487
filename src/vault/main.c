/* postern-vault, the helper that performs one operation on the local secret store and exits. It is
 * a separate program so that only it ever holds the store's master key. It locks the store for the
 * whole operation. client.h describes the operations; a request with a "run" acts on that run's
 * saved secrets (see run_values.h) and not on the store's entries. */
#include "base/fd.h"
#include "base/file.h"
#include "base/helper.h"
#include "base/names.h"
#include "vault/keys.h"
#include "vault/run_values.h"
#include "vault/store_file.h"

#include <curl/curl.h>
#include <signal.h>
#include <sodium.h>
#include <sys/prctl.h>

typedef enum {
    OPERATION_OPEN,
    OPERATION_SET,
    OPERATION_REMOVE,
    OPERATION_ROTATE,
} Operation;

static const char *const operations[] = {[OPERATION_OPEN] = "open",
                                         [OPERATION_SET] = "set",
                                         [OPERATION_REMOVE] = "remove",
                                         [OPERATION_ROTATE] = "rotate"};

typedef struct {
    const char *state;
    const char *kms_key; /* or NULL */
    Keys keys;
    json_t *store;
    json_t *entries;     /* the store's */
    const json_t *asked; /* the entries that the request names */
    json_t *access;      /* "key_dir" and "reach", as they were given */
    const char *run;     /* a run's id, or NULL */
} VaultCall;

static bool name_entry(const json_t *entry, GError **error)
{
    return fail_prefix(error, "the secret %s of the scope %s: ", json_get_string(entry, "name"),
                       json_get_string(entry, "scope"));
}

static json_t *find(const VaultCall *call, const json_t *wanted, gssize *index, GError **error)
{
    *index = store_file_find(call->store, wanted);
    if (*index < 0)
        error_set_as(ERROR_NOT_FOUND, error, "there is no %s \"%s\" in the scope %s",
                     json_get_string(wanted, "class"), json_get_string(wanted, "name"),
                     json_get_string(wanted, "scope"));
    return *index < 0 ? NULL : json_array_get(call->entries, (size_t)*index);
}

static const char *choose_key(const VaultCall *call, bool fresh, GError **error)
{
    /* Only a rotation moves a store off KMS. A config that happens to lack `secrets.kms_key` does
     * not. */
    if (call->kms_key)
        json_object_set_new(call->store, "kms_key", json_string(call->kms_key));
    else if (fresh)
        json_object_del(call->store, "kms_key");
    if (json_get_string(call->store, "kms_key"))
        return json_get_string(call->store, "kms_key");
    const char *current = json_get_string(call->store, "local_key");
    if (!fresh && current && keys_has_local(&call->keys, current))
        return current;
    g_autofree char *made = keys_make_local(&call->keys, error);
    if (!made)
        return NULL;
    json_object_set_new(call->store, "local_key", json_string(made));
    return json_get_string(call->store, "local_key");
}

static json_t *set_entries(const VaultCall *call, GError **error)
{
    const char *key = choose_key(call, false, error);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *updated = g_date_time_format(now, "%FT%TZ");
    for (size_t i = 0; key && i < json_array_size(call->asked); i++) {
        g_autoptr(json_t) entry = json_copy(json_array_get(call->asked, i));
        if (!keys_seal(&call->keys, key, entry, span_of(json_get_text(entry, "value")), error))
            return NULL;
        json_object_del(entry, "value");
        json_object_set_new(entry, "updated", json_string(updated));
        gssize index = store_file_find(call->store, entry);
        if (index < 0)
            json_array_append(call->entries, entry);
        else
            json_array_set(call->entries, (size_t)index, entry);
    }
    if (key && json_array_size(call->entries) > STORE_ENTRIES_MAX) {
        error_set(error, "the store can hold at most %d secrets", STORE_ENTRIES_MAX);
        return NULL;
    }
    return key && store_file_save(call->state, call->store, error) ? json_object() : NULL;
}

static json_t *remove_entry(const VaultCall *call, GError **error)
{
    gssize index;
    if (!find(call, json_array_get(call->asked, 0), &index, error))
        return NULL;
    json_array_remove(call->entries, (size_t)index);
    return store_file_save(call->state, call->store, error) ? json_object() : NULL;
}

static json_t *open_entries(const VaultCall *call, GError **error)
{
    g_autoptr(json_t) opened = json_array();
    for (size_t i = 0; i < json_array_size(call->asked); i++) {
        json_t *entry = find(call, json_array_get(call->asked, i), &(gssize){0}, error);
        g_autoptr(GBytes) value = entry ? keys_open(&call->keys, entry, error) : NULL;
        if (!value) {
            if (entry)
                name_entry(entry, error);
            return NULL;
        }
        json_object_set_new(entry, "value",
                            json_stringn(span_of_bytes(value).data, span_of_bytes(value).len));
        json_array_append(opened, entry);
    }
    return json_pack("{s:O}", "entries", opened);
}

static json_t *seal_run(const VaultCall *call, GError **error)
{
    g_autoptr(json_t) before = json_copy(call->store);
    const char *key = choose_key(call, false, error);
    return key &&
                   (json_equal(before, call->store) ||
                    store_file_save(call->state, call->store, error)) &&
                   run_values_seal(&call->keys, key, call->state, call->run, call->access,
                                   HELPER_FD_FIRST, error)
               ? json_object()
               : NULL;
}

static json_t *open_run(const VaultCall *call, GError **error)
{
    return run_values_open(&call->keys, call->state, call->run, HELPER_FD_FIRST, error)
               ? json_object()
               : NULL;
}

/* The order survives a crash at any point. The new key is on disk before the store that needs it,
 * and old keys are deleted only after that store is saved. The store lists them as "retired", so
 * after a crash the next rotation deletes them. */
static json_t *rotate(const VaultCall *call, GError **error)
{
    json_t *retired = json_object_get(call->store, "retired");
    json_array_append(retired, json_object_get(call->store, "local_key"));
    json_object_del(call->store, "local_key");
    const char *key = choose_key(call, true, error);
    for (size_t i = 0; key && i < json_array_size(call->entries); i++) {
        json_t *entry = json_array_get(call->entries, i);
        if (!json_has_string(retired, json_get_string(entry, "key")))
            json_array_append(retired, json_object_get(entry, "key"));
        g_autoptr(GBytes) value = keys_open(&call->keys, entry, error);
        if (!value || !keys_seal(&call->keys, key, entry, span_of_bytes(value), error)) {
            name_entry(entry, error);
            keys_remove_local(&call->keys, key, NULL);
            return NULL;
        }
    }
    if (!key || !store_file_save(call->state, call->store, error) ||
        !run_values_rotate(&call->keys, key, call->state, call->access, error))
        return NULL;
    g_auto(GStrv) old = json_to_strv(retired);
    for (char **name = old; *name; name++)
        if (!keys_remove_local(&call->keys, *name, error))
            return NULL;
    json_array_clear(retired);
    return store_file_save(call->state, call->store, error)
               ? json_pack("{s:I, s:s}", "count", (json_int_t)json_array_size(call->entries), "key",
                           key)
               : NULL;
}

static json_t *perform(const json_t *request, GError **error)
{
    json_t *access = json_object_get(request, "access");
    g_autofree char *state = helper_decode_path(json_object_get(request, "state"));
    g_autofree char *key_dir = helper_decode_path(json_object_get(access, "key_dir"));
    g_autofree char *dir = g_build_filename(state ?: "", "secrets", NULL);
    int operation = names_find(&(Names)NAMES_OF(operations), json_get_string(request, "operation"));
    if (operation < 0) {
        error_set_internal(error, "postern-vault was asked for an operation that it does not know");
        return NULL;
    }
    if (!file_make_dirs(dir, error))
        return NULL;
    AUTO_CLOSE int lock = file_lock(dir, operation == OPERATION_OPEN ? LOCK_SH : LOCK_EX, error);
    if (lock < 0)
        return NULL;
    g_auto(NetSettings) net = {0};
    g_autoptr(json_t) store = net_settings_init(&net, json_object_get(access, "reach"), dir, error)
                                  ? store_file_load(state, error)
                                  : NULL;
    if (!store)
        return NULL;
    VaultCall call = {
        state,  json_get_string(request, "kms_key"), {key_dir, &net},
        store,  json_object_get(store, "entries"),   json_object_get(request, "entries"),
        access, json_get_string(request, "run")};
    switch (operation) {
    case OPERATION_OPEN:
        return (call.run ? open_run : open_entries)(&call, error);
    case OPERATION_SET:
        return (call.run ? seal_run : set_entries)(&call, error);
    case OPERATION_REMOVE:
        return remove_entry(&call, error);
    default:
        return rotate(&call, error);
    }
}

int main(void)
{
#ifndef POSTERN_SANITIZED
    prctl(PR_SET_DUMPABLE, 0);
#endif
    (void)signal(SIGPIPE, SIG_IGN);
    if (sodium_init() < 0 || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return 1;
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) request = helper_read_request(&error);
    g_autoptr(json_t) answer = (request ? perform(request, &error) : NULL) ?: helper_failure(error);
    return helper_answer(answer);
}
