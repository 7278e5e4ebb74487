#include "change/delivery.h"

#include "change/applying.h"
#include "change/commits/selection.h"
#include "change/kept.h"
#include "gate/client.h"
#include "state/cleanup.h"
#include "state/record_file.h"
#include "state/undo_log.h"
#include "workspace/location.h"

Deliverable delivery_main_change(const char *state, Record *record)
{
    return (Deliverable){state, record, record->id, .judged = record};
}

bool delivery_choose_kept(Deliverable *what, const char *ref, const Observer *observer,
                          GError **error)
{
    if (record_is_unsettled(what->record))
        return fail(error, "run %s is still going", what->id);
    if (!(what->scratch = scratch_create(what->state, error)))
        return false;
    what->ref = ref;
    observer_busy(observer, "checking what changed");
    what->judged = what->judgement =
        kept_judge(what->state, what->record, ref, what->scratch, &what->pack_path, error);
    observer_busy(observer, NULL);
    return what->judged != NULL;
}

/* If the directory cannot be removed now, the next command's recovery removes it. */
static void remove_scratch(Scratch *scratch)
{
    if (scratch)
        cleanup_scratch(scratch, NULL, NULL, NULL);
    scratch_free(scratch);
}

void deliverable_clear(Deliverable *what)
{
    remove_scratch(what->scratch);
    record_free(what->judgement);
    g_free(what->pack_path);
}

void delivery_close(OpenChanges *opened)
{
    remove_scratch(opened->scratch);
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
    opened->repository = what->record->repository;
    opened->changes = (ChangeSet){.repository = &opened->repository,
                                  .from = from,
                                  .tip = tip,
                                  .pack_path = opened->pack_path,
                                  .scratch_dir = opened->scratch->path,
                                  .state_dir = what->state,
                                  .sync = &what->record->sync};
    return true;
}

static bool open_result(const Deliverable *what, OpenChanges *opened, GError **error)
{
    const char *kept = what->judged->unchecked_dir;
    const char *tip = what->judged->tip;
    if (record_is_unsettled(what->record))
        return fail(error, "run %s is still going", what->id);
    if (!tip && !kept && record_verdict(what->judged) == GATE_ERROR)
        return fail(error, "the gate could not check run %s: %s", what->id,
                    json_get_text(what->judged->gate, "error"));
    if (!tip && what->ref)
        return fail(error, "%s of run %s has no change set", what->ref, what->id);
    if (!tip)
        return kept ? fail(error, "run %s has no change set; its files are in %s", what->id, kept)
                    : fail(error, "run %s has no change", what->id);
    opened->pack_path =
        g_strdup(what->pack_path) ?: state_run_path(what->state, what->id, RUN_PACK);
    return open_at(what, what->judged->from, tip, opened, error);
}

bool delivery_open(const char *state, Record *record, OpenChanges *opened, GError **error)
{
    Deliverable what = delivery_main_change(state, record);
    return open_result(&what, opened, error);
}

/* For a run that has taken back all of a change that was applied: opens a change set whose tip is
 * the base. That needs no objects, so any pack will do. */
static bool open_undoing(const Deliverable *what, OpenChanges *opened, GError **error)
{
    opened->pack_path = undo_log_pack_path(what->state, what->id, what->record->applied_tip);
    return open_at(what, NULL, what->record->repository.base, opened, error);
}

static bool check_passed(const Deliverable *what, GError **error)
{
    GateVerdict verdict = record_verdict(what->judged);
    g_autofree char *diff = applying_command(what, "diff");
    return verdict == GATE_PASS || verdict == GATE_EMPTY ||
           fail_as(ERROR_REFUSED, error, "the gate did not pass %s%srun %s\nto read it: %s",
                   what->ref ?: "", what->ref ? " of " : "", what->id, diff);
}

bool delivery_check_passed(const Record *record, GError **error)
{
    return check_passed(&(Deliverable){.id = record->id, .judged = record}, error);
}

static bool check_forceable(const Deliverable *what, GError **error)
{
    if (record_can_force(what->judged) || check_passed(what, NULL))
        return true;
    const char *why = "its change set could not be kept";
    if (record_verdict(what->judged) != GATE_REFUSE)
        why = "the gate could not finish";
    else if (gate_changes_are_none(what->judged->changes))
        why = "it has no change; `postern show` lists what else it left";
    else if (json_is_false(json_object_get(what->judged->gate, "forceable")))
        why = "its change leads into .git or out of the work tree";
    return fail_as(ERROR_REFUSED, error, "run %s cannot be forced: %s", what->id, why);
}

static bool open_for_delivery(const Deliverable *what, const DeliveryOptions *options,
                              OpenChanges *opened, Delivered *delivered, GError **error)
{
    RunRepository *described = &what->record->repository;
    if (described->mirror_of)
        return fail(error,
                    "run %s was on a mirror of a remote repository, so there is no work tree to "
                    "apply its change to\n"
                    "to publish it: postern publish %s; for a patch: postern diff %s",
                    what->id, what->id, what->id);
    bool undoes = !options->branch && !what->judged->tip && record_undoes_apply(what->judged);
    if (!(undoes ? open_undoing : open_result)(what, opened, error) ||
        !(delivered->root = location_find(described, error)))
        return false;
    opened->repository.path = delivered->root;
    return g_utf8_validate(delivered->root, -1, NULL) ||
           fail(error, "the path of the repository is not UTF-8; rename it");
}

static bool make_branch(const Deliverable *what, const ChangeSet *changes, const char *name,
                        const Observer *observer, GError **error)
{
    g_autofree char *notice = NULL;
    if (!change_set_branch(changes, name, &notice, error))
        return false;
    if (notice)
        observer_say(observer, NOTICE_WARNING, "%s", notice);
    if (!what->ref)
        codec_set_text(&what->record->branch, name);
    if (record_can_force(what->judged))
        record_set_now(&what->record->forced);
    codec_set_text(&what->record->error, NULL);
    return record_save(what->state, what->record, error);
}

bool delivery_make(const Deliverable *what, const DeliveryOptions *options,
                   const Observer *observer, Delivered *delivered, GError **error)
{
    g_auto(OpenChanges) opened = {0};
    if (!(options->force ? check_forceable : check_passed)(what, error) ||
        !open_for_delivery(what, options, &opened, delivered, error))
        return false;
    observer_busy(observer, "applying the change");
    bool done = options->branch
                    ? make_branch(what, &opened.changes, options->branch, observer, error)
                    : applying_perform(what, &opened, options, observer, delivered, error);
    observer_busy(observer, NULL);
    return done;
}

bool delivery_apply(const char *state, Record *record, const DeliveryOptions *options,
                    const Observer *observer, GError **error)
{
    Deliverable what = delivery_main_change(state, record);
    g_auto(Delivered) delivered = {0};
    return delivery_make(&what, options, observer, &delivered, error);
}

bool delivery_diff(const Deliverable *what, DiffFormat format, const char *const *paths, int out_fd,
                   GError **error)
{
    if (!record_is_unsettled(what->record) && gate_changes_are_none(what->judged->changes) &&
        !paths && record_verdict(what->judged) != GATE_ERROR)
        return true;
    g_auto(OpenChanges) opened = {0};
    if (!open_result(what, &opened, error))
        return false;
    /* A patch needs no work tree. */
    const RunRepository *described = opened.changes.repository;
    g_autofree char *root = paths ? location_find(described, NULL) : NULL;
    g_auto(GStrv) selection = NULL;
    return (!paths || (selection = selection_parse(root ?: described->path, paths, error))) &&
           change_set_diff(&opened.changes, format, (const char *const *)selection, out_fd, error);
}
