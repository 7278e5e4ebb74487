#include "state/record.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"
#include "edge/client.h"
#include "state/approval.h"
#include "state/ledger.h"
#include "state/state.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

enum {
    RECORD_BYTES_MAX = 64 << 20,
    LAST_SEARCH_MAX = 200
};

json_t *record_new(const char *id)
{
    return json_pack("{s:i, s:s, s:s, s:o, s:n, s:{s:[], s:[], s:[]}, s:{s:s, s:[]}}", "format",
                     RECORD_FORMAT, "id", id, "status", STATUS_RUNNING, "started", record_now(),
                     "exit_code", "network", "allowed", "denied", "failed", "gate", "verdict",
                     "empty", "findings");
}

void record_set(json_t *record, const char *key, json_t *value)
{
    json_object_set_new(record, key, value ?: json_null());
}

json_t *record_now(void)
{
    char text[sizeof "2000-01-01T00:00:00Z"] = "";
    struct tm parts;
    (void)strftime(text, sizeof text, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &parts));
    return json_string(text);
}

bool record_status_is(const json_t *record, const char *status)
{
    return g_strcmp0(json_get_string(record, "status"), status) == 0;
}

bool record_is_open_thread(const json_t *record)
{
    return json_object_get(record, "thread") &&
           (record_status_is(record, STATUS_RUNNING) || record_status_is(record, STATUS_IDLE));
}

bool record_is_unsettled(const json_t *record)
{
    return record_status_is(record, STATUS_RUNNING) && !json_object_get(record, "thread");
}

void record_add_network(const char *state, json_t *record)
{
    g_autofree char *path = state_run_path(state, json_get_string(record, "id"), RUN_DECISIONS);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        record_set(record, "network", edge_summarise_log(fd));
}

bool record_save(const char *state, const json_t *record, GError **error)
{
    g_autofree char *path = state_run_path(state, json_get_string(record, "id"), RUN_RECORD);
    g_autofree char *text = json_print(record, true);
    bool has_work = json_get_string(record, "tip") || json_get_integer(record, "left_behind") > 0;
    return file_replace(path, span_of(text), has_work, error);
}

void record_add_outside(const char *state, json_t *record)
{
    const char *id = json_get_string(record, "id");
    g_autofree char *path = state_run_path(state, id, RUN_LEDGER);
    if (access(path, F_OK) == 0)
        record_set(record, "publication", ledger_load(state, id, NULL));
    g_autoptr(json_t) approvals = approval_list(state, id);
    if (json_array_size(approvals) > 0)
        record_set(record, "approvals", json_incref(approvals));
}

json_t *record_load(const char *state, const char *id, GError **error)
{
    g_autofree char *path = state_run_path(state, id, RUN_RECORD);
    g_autoptr(GString) text = file_read(AT_FDCWD, path, RECORD_BYTES_MAX, error);
    if (!text)
        return NULL;
    g_autoptr(json_t) record = json_parse(span_of_string(text), error);
    json_int_t format = json_get_integer(record, "format");
    if (format > RECORD_FORMAT) {
        error_set(error, "%s has format %lld, from a later Postern; upgrade to read it", path,
                  format);
        return NULL;
    }
    const char *own_id = NULL;
    const char *word = NULL;
    if (!record ||
        !json_take(record, error, "{s:I, s:s, s:s, s:s, s:{s:s}}", "format", &format, "id", &own_id,
                   "status", &word, "started", &word, "gate", "verdict", &word) ||
        (!g_str_equal(own_id, id) && !fail(error, "it names another run"))) {
        g_prefix_error(error, "%s is damaged: ", path);
        return NULL;
    }
    record_add_outside(state, record);
    return g_steal_pointer(&record);
}

/* A run on a mirror belongs to no directory, like one with no repository. */
static const char *find_last(const char *state, char **ids)
{
    g_autofree char *cwd = realpath(".", NULL);
    const char *without_repository = NULL, *newest = NULL;
    for (size_t i = 0; cwd && ids[i] && i < LAST_SEARCH_MAX; i++) {
        g_autoptr(json_t) record = record_load(state, ids[i], NULL);
        const json_t *described = json_object_get(record, "repository");
        const char *repository =
            json_get_string(described, "mirror_of") ? NULL : json_get_string(described, "path");
        if (repository && path_is_within(cwd, repository))
            return without_repository ?: ids[i];
        if (json_get_string(record, "part_of") ||
            g_strcmp0(json_get_string(record, "purpose"), "setup") == 0)
            continue;
        if (!repository && !newest)
            return ids[i];
        newest = newest ?: ids[i];
        if (!repository)
            without_repository = without_repository ?: ids[i];
    }
    return newest ?: ids[0];
}

char *record_resolve(const char *state, const char *word, GError **error)
{
    g_auto(GStrv) ids = state_list(state, "runs");
    if (g_str_equal(word, "last")) {
        if (!ids[0])
            error_set(error, "there are no runs yet; start one with `postern run -- COMMAND`");
        return g_strdup(find_last(state, ids));
    }
    const char *found = NULL;
    for (char **id = ids; *id && *word; id++) {
        if (g_ascii_strncasecmp(*id, word, strlen(word)) != 0)
            continue;
        if (found) {
            error_set(error, "\"%s\" could be run %s or %s", word, found, *id);
            return NULL;
        }
        found = *id;
    }
    if (!found)
        error_set(error, "there is no run \"%s\"; `postern ls` lists them", word);
    return g_strdup(found);
}

bool record_has_other_results(const json_t *record)
{
    return json_object_get(record, "kept") || json_object_get(record, "not_kept") ||
           json_object_get(record, "moved_to");
}

char *record_explain_no_change(const json_t *record)
{
    const char *id = json_get_text(record, "id");
    return record_has_other_results(record)
               ? g_strdup_printf("run %s changed no file that git tracks; for what else it did: "
                                 "postern show %s",
                                 id, id)
               : g_strdup_printf("run %s changed nothing", id);
}
