#include "change/collect.h"

#include "base/fd.h"
#include "base/file.h"
#include "change/commits/change_set.h"
#include "change/kept.h"
#include "change/upstreams.h"
#include "change/verdict.h"
#include "credentials/run_secrets.h"
#include "gate/client.h"
#include "state/cleanup.h"
#include "state/output_log.h"
#include "state/record.h"

/* In the run's scratch directory. */
/* Capture has its own limits: a tight one for the command must not lose the command's work. */
enum {
    CAPTURE_TIMEOUT_MS = 10 * 60 * 1000,
    LIVE_TRIES = 3, /* files may go while they are read */
};

static int create(const Collection *collection, const char *name, GError **error)
{
    g_autofree char *path = scratch_path(collection->scratch, name);
    return file_create_anew(path, error);
}

static Captured *capture_at(const Collection *collection, gint64 when, int pack_fd, GError **error)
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
        &limits, message, when, own_branch, pack_fd, others_fd, collection->is_live};
    Captured *captured = NULL;
    for (unsigned tries = 1; !captured && collection->is_live && tries < LIVE_TRIES; tries++)
        captured = workspace_capture(collection->workspace, &request, NULL);
    return captured ?: workspace_capture(collection->workspace, &request, error);
}

/* A thread that has not changed since the last look has the very same tip. */
static Captured *capture(const Collection *collection, json_t *record, int pack_fd, GError **error)
{
    gint64 before = json_get_integer(record, "tip_time"), now = time(NULL);
    g_autoptr(Captured) first = before ? capture_at(collection, before, pack_fd, error) : NULL;
    if (before &&
        (!first || !first->change.tip || json_member_is(record, "tip", first->change.tip)))
        return g_steal_pointer(&first);
    if (json_object_get(record, "thread"))
        record_set(record, "tip_time", json_integer(now));
    return capture_at(collection, now, pack_fd, error);
}

static void note_origin_of_change(const Collection *collection, const Captured *captured,
                                  json_t *record)
{
    g_autofree char *name = captured->change.name
                                ? output_log_redact(collection->secrets, captured->change.name)
                                : NULL;
    json_object_del(record, "change_of");
    if (name)
        record_set(record, "change_of",
                   json_pack("{s:s, s:o}", "kind", captured->change.kind, "name", json_text(name)));
    /* It stays, since work that was stashed is no edit when the stash is dropped. */
    if (captured->is_set_aside)
        record_set(record, "set_aside", json_true());
    upstreams_confirm(collection->state, collection->scratch, captured->fetched,
                      collection->observer, record);
}

/* Returns what judgement_make() does. *has_work is false only if nothing is lost with the files. */
static json_t *capture_and_judge(const Collection *collection, json_t *record, bool *has_work)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *others_pack = scratch_path(collection->scratch, SCRATCH_OTHERS_PACK);
    AUTO_CLOSE int pack_fd = create(collection, SCRATCH_CHANGE_PACK, &error);
    g_autoptr(Captured) captured =
        pack_fd < 0 ? NULL : capture(collection, record, pack_fd, &error);
    *has_work = true;
    if (!captured || !kept_store(collection->state, collection->workspace, captured, others_pack,
                                 collection->secrets, record, &error))
        return judgement_of_error(error->message);
    note_origin_of_change(collection, captured, record);

    g_autoptr(json_t) result = kept_describe_result(&captured->change, collection->secrets);
    g_autofree char *pack_path =
        state_run_path(collection->state, collection->scratch->id, RUN_PACK);
    g_autofree char *dir = scratch_path(collection->scratch, SCRATCH_GATE);
    json_t *outcome =
        judgement_make(&(Judgement){record, result, captured->change.has_moved, pack_fd, pack_path,
                                    dir, collection->secrets, collection->approvals});
    *has_work = !gate_changes_are_none(json_object_get(outcome, "changes"));
    return outcome;
}

/* The findings stay, but a refusal could be forced, so that too becomes an error. */
static void withhold_verdict(json_t *report, const char *id, const GError *missing)
{
    record_set(report, "verdict", json_string("error"));
    g_autofree char *text = g_strdup_printf(
        "%s\nto take the work unchecked, read it and then: postern diff %s | git apply",
        missing->message, id);
    record_set(report, "error", json_text(text));
}

void collect_run(const Collection *given, json_t *record)
{
    g_autoptr(GPtrArray) loaded = NULL;
    g_autoptr(GError) missing = NULL;
    Collection collection = *given;
    if (!given->secrets && run_secrets_load(given->state, record, &loaded, &missing))
        collection.secrets = loaded;
    const Observer *observer = collection.observer;
    observer->busy(observer->data, "checking what changed");
    bool has_work;
    g_autoptr(json_t) outcome = capture_and_judge(&collection, record, &has_work);
    observer->busy(observer->data, NULL);

    const char *tip = json_get_string(outcome, "tip");
    bool is_unchecked = missing && tip;
    if (is_unchecked)
        withhold_verdict(json_object_get(outcome, "gate"), collection.scratch->id, missing);
    if (g_strcmp0(tip, json_get_string(record, "tip")) != 0)
        for (const char *const *key = GIT_ARGS("applied", "branch"); *key; key++)
            json_object_del(record, *key);
    for (const char *const *key = GIT_ARGS("from", "moved_to", "kept_files"); *key; key++)
        json_object_del(record, *key);
    record_set(record, "changes", NULL);
    record_set(record, "tip", NULL);
    json_object_update(record, outcome);
    record_set(record, "secrets_unchecked", json_boolean(is_unchecked));
    if (has_work && (!tip || is_unchecked) && !collection.is_live)
        record_set(record, "kept_files", json_text(workspace_written_dir(collection.workspace)));
}
