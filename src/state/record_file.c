#include "state/record_file.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"
#include "state/approval.h"
#include "state/late_rules.h"
#include "state/ledger.h"
#include "state/state.h"
#include "state/tally_file.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

enum {
    RECORD_BYTES_MAX = 64 << 20
};

void record_add_network(const char *state, Record *record)
{
    g_auto(Tally) tally = {0};
    tally_file_load(state, record, &tally);
    codec_set_json(&record->network, json_incref(tally.network));
    codec_set_json(&record->usage, json_incref(tally.usage));
    if (record_is_thread(record))
        record->thread.awake_ms = tally.time.awake_ms;
}

bool record_save(const char *state, const Record *record, GError **error)
{
    g_autofree char *path = state_run_path(state, record->id, RUN_RECORD);
    g_autoptr(json_t) document = record_to_json(record);
    g_autofree char *text = json_print(document, true);
    return file_replace(path, span_of(text), record->tip || record->left_behind > 0, error);
}

/* The lock is on the log, since the record's file is replaced and the ledger locks the directory.
 */
int record_lock(const char *state, const char *id, GError **error)
{
    g_autofree char *path = state_run_path(state, id, RUN_OUTPUT);
    return file_lock(path, LOCK_EX, error);
}

void record_add_ledger_and_approvals(const char *state, Record *record)
{
    const char *id = record->id;
    g_autofree char *path = state_run_path(state, id, RUN_LEDGER);
    if (access(path, F_OK) == 0)
        codec_set_json(&record->publication, ledger_load(state, id, NULL));
    g_autoptr(json_t) approvals = approval_list(state, id);
    if (json_array_size(approvals) > 0)
        codec_set_json(&record->approvals, json_incref(approvals));
}

Record *record_load(const char *state, const char *id, GError **error)
{
    g_autofree char *path = state_run_path(state, id, RUN_RECORD);
    g_autoptr(GString) text = file_read(AT_FDCWD, path, RECORD_BYTES_MAX, error);
    if (!text)
        return NULL;
    g_autoptr(json_t) document = json_parse(span_of_string(text), error);
    if (!document)
        g_prefix_error(error, "the record is damaged: ");
    g_autoptr(Record) record = document ? record_from_json(document, error) : NULL;
    if (!record || (!g_str_equal(record->id, id) &&
                    !fail(error, "the record is damaged: it names another run"))) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    record_add_ledger_and_approvals(state, record);
    late_rules_describe(state, record);
    return g_steal_pointer(&record);
}

Record *record_load_locked(const char *state, const char *id, int *lock, GError **error)
{
    *lock = record_lock(state, id, NULL);
    g_autoptr(Record) record = record_load(state, id, error);
    if (!record || !record->part_of)
        return g_steal_pointer(&record);
    close_fd(lock);
    *lock = record_lock(state, record->part_of, NULL);
    return record_load(state, id, error);
}
