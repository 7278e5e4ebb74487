#include "state/ledger.h"

#include "base/file.h"
#include "model/record.h"
#include "state/state.h"

#include <errno.h>
#include <fcntl.h>

enum {
    LEDGER_BYTES_MAX = 64 << 20
};

json_t *ledger_load(const char *state, const char *id, GError **error)
{
    g_autofree char *path = state_run_path(state, id, RUN_LEDGER);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) text = file_read(AT_FDCWD, path, LEDGER_BYTES_MAX, &cause);
    if (!text && cause->code == ENOENT)
        return json_pack("{s:[], s:[]}", "pushes", "writes");
    g_autoptr(json_t) ledger = text ? json_parse(span_of_string(text), &cause) : NULL;
    if (ledger && json_take(ledger, &cause, "{s:[], s:[]}", "pushes", "writes"))
        return g_steal_pointer(&ledger);
    error_set(error, "cannot read %s: %s", path, cause->message);
    return NULL;
}

bool ledger_save(const char *state, const char *id, const json_t *ledger, GError **error)
{
    g_autofree char *path = state_run_path(state, id, RUN_LEDGER);
    g_autofree char *text = json_print(ledger, true);
    return file_replace(path, span_of(text), true, error);
}

json_t *ledger_add(json_t *ledger, const char *list, json_t *entry, GError **error)
{
    json_t *entries = json_object_get(ledger, list);
    if (json_array_size(entries) >= LEDGER_ENTRIES_MAX) {
        json_decref(entry);
        error_set(error, "a run may make at most %d %s", LEDGER_ENTRIES_MAX, list);
        return NULL;
    }
    json_object_set_new(entry, "time", record_now());
    effect_conclude(entry, OUTCOME_UNKNOWN, NULL);
    json_array_append_new(entries, entry);
    return entry;
}

int ledger_lock(const char *state, const char *id, GError **error)
{
    g_autofree char *path = state_run_path(state, id, NULL);
    g_autoptr(GError) cause = NULL;
    int fd = file_lock(path, LOCK_EX | LOCK_NB, &cause);
    if (cause && cause->code == ERROR_BUSY)
        error_set(error, "run %s is being published already; wait for that to finish", id);
    else if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    return fd;
}
