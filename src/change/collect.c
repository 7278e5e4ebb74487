#include "change/collect.h"

#include "base/fd.h"
#include "base/file.h"
#include "change/commits/change_set.h"
#include "change/judgement.h"
#include "change/kept.h"
#include "change/synced_base.h"
#include "change/upstreams.h"
#include "credentials/run_secrets.h"
#include "gate/client.h"
#include "policy/config/isolation.h"
#include "state/cleanup.h"
#include "state/output_log.h"
#include "state/record_file.h"

/* Capture has its own limits: a tight one for the command must not lose the command's work. */
enum {
    CAPTURE_TIMEOUT_MS = 10 * 60 * 1000,
    LIVE_TRIES = 3, /* a live run may delete files while they are being read */
};

static int create(const Collection *collection, const char *name, GError **error)
{
    g_autofree char *path = scratch_path(collection->scratch, name);
    return file_create_anew(path, error);
}

static Captured *capture_at(const Collection *collection, const Record *record, gint64 when,
                            int pack_fd, GError **error)
{
    Limits limits = limits_default();
    limits.timeout_ms = CAPTURE_TIMEOUT_MS;
    g_autofree char *message =
        g_strconcat(CHANGE_SET_LEFTOVER_MESSAGE, collection->scratch->id, NULL);
    g_autofree char *own_branch = upstreams_own_branch(collection->state, collection->scratch->id);
    AUTO_CLOSE int others_fd = create(collection, SCRATCH_OTHERS_PACK, error);
    if (others_fd < 0)
        return NULL;
    CaptureRequest request = {
        &limits,
        message,
        when,
        own_branch,
        pack_fd,
        others_fd,
        collection->is_live,
        &record->repository,
        isolation_changes_file_stat(&(Isolation){isolation_from_json(record->isolation)})};
    Captured *captured = NULL;
    for (unsigned tries = 1; !captured && collection->is_live && tries < LIVE_TRIES; tries++)
        captured = workspace_capture(collection->workspace, &request, NULL);
    return captured ?: workspace_capture(collection->workspace, &request, error);
}

/* Captures a run with the commit date of its last capture first, so that a run that has not
 * changed since gets the very same tip. */
static Captured *capture(const Collection *collection, Record *record, int pack_fd, GError **error)
{
    gint64 before = record->tip_time, now = time(NULL);
    g_autoptr(Captured) first =
        before ? capture_at(collection, record, before, pack_fd, error) : NULL;
    if (before && (collection->keeps_date || !first || !first->change.tip ||
                   g_strcmp0(record->tip, first->change.tip) == 0))
        return g_steal_pointer(&first);
    if (collection->is_live || record_is_thread(record))
        record->tip_time = now;
    return capture_at(collection, record, now, pack_fd, error);
}

static void note_origin_of_change(const Collection *collection, const Captured *captured,
                                  Record *record)
{
    g_autofree char *name = captured->change.name
                                ? output_log_redact(collection->secrets, captured->change.name)
                                : NULL;
    codec_set_text(&record->change_of.kind, name ? captured->change.kind : NULL);
    codec_set_text(&record->change_of.name, name);
    /* Once set, the flag stays. If the run stashes the user's work and later drops the stash, the
     * absence of that work is still no edit of the run's. */
    record->set_aside |= captured->is_set_aside;
    upstreams_confirm(collection->state, collection->scratch, captured->fetched,
                      collection->observer, record);
}

static void capture_and_judge(const Collection *collection, Record *record)
{
    GError *error = NULL;
    g_autofree char *others_pack = scratch_path(collection->scratch, SCRATCH_OTHERS_PACK);
    codec_remove(&omission_codec, record->being_written, 0, G_MAXUINT);
    AUTO_CLOSE int pack_fd = create(collection, SCRATCH_CHANGE_PACK, &error);
    g_autoptr(Captured) captured =
        pack_fd < 0 ? NULL : capture(collection, record, pack_fd, &error);
    if (!captured || !kept_store(collection->state, collection->workspace, captured, others_pack,
                                 collection->secrets, record, &error)) {
        judgement_fail(collection->state, error, record);
        return;
    }
    note_origin_of_change(collection, captured, record);
    for (guint i = 0; i < captured->busy->len; i++) {
        g_autofree char *path = output_log_redact(
            collection->secrets, g_array_index(captured->busy, CapturedLine, i).name);
        omissions_add_path(record->being_written, path, WAITS_BUSY);
    }

    g_autoptr(json_t) findings = kept_describe_flaws(&captured->change, collection->secrets);
    RunResult result = {.tip = (char *)captured->change.tip,
                        .leftover = captured->change.is_leftover,
                        .findings = findings};
    g_autofree char *pack_path =
        state_run_path(collection->state, collection->scratch->id, RUN_PACK);
    g_autofree char *dir = scratch_path(collection->scratch, SCRATCH_GATE);
    judgement_make(&(Judgement){collection->state, record, &result, captured->change.has_moved,
                                pack_fd, pack_path, dir, collection->secrets,
                                collection->approvals},
                   record);
}

/* A `postern sync` was killed. The change would count the user's edits that it had carried in. */
static void settle_sync(const Collection *collection, Record *record)
{
    GError *error = NULL;
    g_autofree char *dir = scratch_path(collection->scratch, SCRATCH_GATE);
    if (synced_base_settle(collection->state, record, dir, &error))
        capture_and_judge(collection, record);
    else
        judgement_fail(collection->state, error, record);
}

/* Makes the verdict "error", because the run's secrets were `missing`. A refusal is replaced too,
 * since a refusal could be forced. The findings stay. */
static void withhold_verdict(json_t *report, const char *id, const GError *missing)
{
    json_object_set_new(report, "verdict", json_string(gate_verdict_name(GATE_ERROR)));
    g_autofree char *text = g_strdup_printf(
        "%s\nto take the work unchecked, read it and then: postern diff %s | git apply",
        missing->message, id);
    json_object_set_new(report, "error", json_text(text));
}

void collect_run(const Collection *given, Record *record)
{
    g_autoptr(GPtrArray) loaded = NULL;
    g_autoptr(GError) missing = NULL;
    Collection collection = *given;
    if (!given->secrets && run_secrets_load(given->state, record, &loaded, &missing))
        collection.secrets = loaded;
    const Observer *observer = collection.observer;
    observer_busy(observer, "checking what changed");
    g_autofree char *tip_before = g_strdup(record->tip);
    capture_and_judge(&collection, record);
    if (record->sync.pending && record_verdict(record) != GATE_ERROR)
        settle_sync(&collection, record);
    observer_busy(observer, NULL);

    record->secrets_unchecked = missing && record->tip;
    if (record->secrets_unchecked)
        withhold_verdict(record->gate, collection.scratch->id, missing);
    if (g_strcmp0(record->tip, tip_before) != 0) {
        codec_set_text(&record->applied, NULL);
        codec_set_text(&record->branch, NULL);
    }
    bool keeps_files = !gate_changes_are_none(record->changes) &&
                       (!record->tip || record->secrets_unchecked) && !collection.is_live;
    codec_set_text(&record->unchecked_dir,
                   keeps_files ? workspace_written_dir(collection.workspace) : NULL);
}
