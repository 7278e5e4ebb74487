#include "change/delivery.h"

#include "change/applying.h"
#include "change/commits/selection.h"
#include "change/kept.h"
#include "gate/client.h"
#include "state/cleanup.h"
#include "state/record.h"
#include "state/undo_log.h"
#include "workspace/location.h"

Deliverable delivery_main_change(const char *state, json_t *record)
{
    return (Deliverable){state, record, json_get_string(record, "id"), .judged = record};
}

bool delivery_choose_kept(Deliverable *what, const char *ref, const Observer *observer,
                          GError **error)
{
    if (record_is_unsettled(what->record))
        return fail(error, "run %s is still going", what->id);
    if (!(what->scratch = scratch_create(what->state, error)))
        return false;
    what->ref = ref;
    observer->busy(observer->data, "checking what changed");
    what->judged = what->judgement =
        kept_judge(what->state, what->record, ref, what->scratch, &what->pack_path, error);
    observer->busy(observer->data, NULL);
    return what->judged != NULL;
}

/* What cannot be removed now goes with the next command. */
static void remove_scratch(Scratch *scratch)
{
    if (scratch)
        cleanup_scratch(scratch, NULL, NULL, NULL);
    scratch_free(scratch);
}

void deliverable_clear(Deliverable *what)
{
    remove_scratch(what->scratch);
    json_decref(what->judgement);
    g_free(what->pack_path);
}

void delivery_close(OpenChanges *opened)
{
    remove_scratch(opened->scratch);
    json_decref(opened->repository);
    g_free(opened->pack_path);
}

void delivered_clear(Delivered *delivered)
{
    g_free(delivered->root);
}

static bool open_at(const Deliverable *what, const char *from, const char *tip, OpenChanges *opened,
                    GError **error)
{
    if (!(opened->scratch = scratch_create(what->state, error)))
        return false;
    opened->changes = (ChangeSet){.repository = json_object_get(what->record, "repository"),
                                  .from = from,
                                  .tip = tip,
                                  .pack_path = opened->pack_path,
                                  .scratch_dir = opened->scratch->path,
                                  .state_dir = what->state};
    return true;
}

static bool open_result(const Deliverable *what, OpenChanges *opened, GError **error)
{
    const char *kept = json_get_string(what->judged, "kept_files");
    const char *tip = json_get_string(what->judged, "tip");
    if (record_is_unsettled(what->record))
        return fail(error, "run %s is still going", what->id);
    if (!tip && what->ref)
        return fail(error, "%s of run %s has no change set", what->ref, what->id);
    if (!tip)
        return kept ? fail(error, "run %s has no change set; its files are in %s", what->id, kept)
                    : fail(error, "run %s has no change", what->id);
    opened->pack_path =
        g_strdup(what->pack_path) ?: state_run_path(what->state, what->id, RUN_PACK);
    return open_at(what, json_get_string(what->judged, "from"), tip, opened, error);
}

bool delivery_open(const char *state, json_t *record, OpenChanges *opened, GError **error)
{
    Deliverable what = delivery_main_change(state, record);
    return open_result(&what, opened, error);
}

static GateVerdict verdict_of(const json_t *judged)
{
    return gate_report_verdict(json_object_get(judged, "gate"));
}

bool delivery_has_only_commits(const json_t *judged)
{
    return json_get_string(judged, "tip") &&
           json_get_integer(json_object_get(judged, "changes"), "file_count") == 0;
}

bool delivery_undoes(const json_t *record)
{
    return verdict_of(record) == GATE_EMPTY && json_get_string(record, "applied_tip") &&
           g_strcmp0(json_get_string(record, "applied_tip"),
                     json_get_string(json_object_get(record, "repository"), "base")) != 0;
}

/* Its change is the base itself. Any pack will do for that. */
static bool open_undoing(const Deliverable *what, OpenChanges *opened, GError **error)
{
    opened->pack_path =
        undo_log_pack_path(what->state, what->id, json_get_string(what->record, "applied_tip"));
    return open_at(what, NULL, json_get_string(json_object_get(what->record, "repository"), "base"),
                   opened, error);
}

static bool check_passed(const Deliverable *what, GError **error)
{
    GateVerdict verdict = verdict_of(what->judged);
    g_autofree char *diff = applying_command(what, "diff");
    return verdict == GATE_PASS || verdict == GATE_EMPTY ||
           fail_as(ERROR_REFUSED, error, "the gate did not pass %s%srun %s\nto read it: %s",
                   what->ref ?: "", what->ref ? " of " : "", what->id, diff);
}

bool delivery_check_passed(const json_t *record, GError **error)
{
    return check_passed(&(Deliverable){.id = json_get_string(record, "id"), .judged = record},
                        error);
}

bool delivery_can_force(const json_t *judged)
{
    return verdict_of(judged) == GATE_REFUSE && json_get_string(judged, "tip") &&
           !json_is_false(json_object_get(json_object_get(judged, "gate"), "forceable"));
}

static bool check_forceable(const Deliverable *what, GError **error)
{
    if (delivery_can_force(what->judged) || check_passed(what, NULL))
        return true;
    const char *why = "its change set could not be kept";
    if (verdict_of(what->judged) != GATE_REFUSE)
        why = "the gate could not finish";
    else if (gate_changes_are_none(json_object_get(what->judged, "changes")))
        why = "it has no change; `postern show` lists what else it left";
    else if (json_is_false(json_object_get(json_object_get(what->judged, "gate"), "forceable")))
        why = "it leads into .git or out of the work tree";
    return fail_as(ERROR_REFUSED, error, "run %s cannot be forced: %s", what->id, why);
}

static bool open_for_delivery(const Deliverable *what, const DeliveryOptions *options,
                              OpenChanges *opened, Delivered *delivered, GError **error)
{
    json_t *described = json_object_get(what->record, "repository");
    if (json_get_string(described, "mirror_of"))
        return fail(error,
                    "run %s was on a mirror, so there is no work tree to take its change\n"
                    "to publish it: postern publish %s; for a patch: postern diff %s",
                    what->id, what->id, what->id);
    bool undoes =
        !options->branch && !json_get_string(what->judged, "tip") && delivery_undoes(what->judged);
    if (!(undoes ? open_undoing : open_result)(what, opened, error) ||
        !(delivered->root = location_find(described, error)))
        return false;
    opened->changes.repository = opened->repository = json_copy(described);
    return json_object_set_new(opened->repository, "path", json_string(delivered->root)) == 0 ||
           fail(error, "the path of the repository is not UTF-8; rename it");
}

static bool make_branch(const Deliverable *what, const ChangeSet *changes, const char *name,
                        const Observer *observer, GError **error)
{
    g_autofree char *notice = NULL;
    if (!change_set_branch(changes, name, &notice, error))
        return false;
    if (notice)
        observer_warn(observer, notice);
    if (!what->ref)
        record_set(what->record, "branch", json_text(name));
    if (delivery_can_force(what->judged))
        record_set(what->record, "forced", record_now());
    json_object_del(what->record, "error");
    return record_save(what->state, what->record, error);
}

bool delivery_make(const Deliverable *what, const DeliveryOptions *options,
                   const Observer *observer, Delivered *delivered, GError **error)
{
    g_auto(OpenChanges) opened = {0};
    if (!(options->force ? check_forceable : check_passed)(what, error) ||
        !open_for_delivery(what, options, &opened, delivered, error))
        return false;
    observer->busy(observer->data, "applying the change");
    bool done = options->branch
                    ? make_branch(what, &opened.changes, options->branch, observer, error)
                    : applying_perform(what, &opened, options, observer, delivered, error);
    observer->busy(observer->data, NULL);
    return done;
}

bool delivery_apply(const char *state, json_t *record, const DeliveryOptions *options,
                    const Observer *observer, GError **error)
{
    Deliverable what = delivery_main_change(state, record);
    g_auto(Delivered) delivered = {0};
    return delivery_make(&what, options, observer, &delivered, error);
}

bool delivery_diff(const Deliverable *what, DiffFormat format, const char *const *paths, int out_fd,
                   GError **error)
{
    if (!record_is_unsettled(what->record) &&
        gate_changes_are_none(json_object_get(what->judged, "changes")) && !paths)
        return true;
    g_auto(OpenChanges) opened = {0};
    if (!open_result(what, &opened, error))
        return false;
    /* A patch needs no work tree. */
    const json_t *described = opened.changes.repository;
    g_autofree char *root = paths ? location_find(described, NULL) : NULL;
    g_auto(GStrv) selection = NULL;
    return (!paths || (selection = selection_parse(root ?: json_get_text(described, "path"), paths,
                                                   error))) &&
           change_set_diff(&opened.changes, format, (const char *const *)selection, out_fd, error);
}
