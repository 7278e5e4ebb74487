#include "run/delivery.h"

#include "base/refusal.h"
#include "gate/client.h"
#include "run/cleanup.h"
#include "run/record.h"

#include <errno.h>
#include <unistd.h>

void delivery_close(OpenChanges *opened)
{
    /* What cannot be removed now goes with the next command. */
    if (opened->scratch)
        cleanup_scratch(opened->scratch, NULL, NULL, NULL);
    scratch_free(opened->scratch);
    g_free(opened->pack_path);
}

static bool open_at(const char *state, const json_t *record, const char *tip, OpenChanges *opened,
                    GError **error)
{
    if (!(opened->scratch = scratch_create(state, error)))
        return false;
    opened->changes = (ChangeSet){.repository = json_object_get(record, "repository"),
                                  .from = json_get_string(record, "from"),
                                  .tip = tip,
                                  .pack_path = opened->pack_path,
                                  .scratch_dir = opened->scratch->path,
                                  .state_dir = state};
    return true;
}

bool delivery_open(const char *state, json_t *record, OpenChanges *opened, GError **error)
{
    const char *id = json_get_string(record, "id");
    const char *kept = json_get_string(record, "kept_files");
    if (record_is_unsettled(record))
        return fail(error, "run %s is still going", id);
    if (!json_get_string(record, "tip"))
        return kept ? fail(error, "run %s has no change set; its files are in %s", id, kept)
                    : fail(error, "run %s changed nothing", id);
    opened->pack_path = state_run_path(state, id, RUN_PACK);
    return open_at(state, record, json_get_string(record, "tip"), opened, error);
}

static char *applied_pack_path(const char *state, const char *id, const char *tip)
{
    g_autofree char *name = g_strconcat("applied-", tip, ".pack", NULL);
    return state_run_path(state, id, name);
}

/* A thread goes on from there, and its next change is applied on top. */
static bool keep_as_applied(const char *state, json_t *record, const ChangeSet *changes,
                            GError **error)
{
    g_autofree char *path = applied_pack_path(state, json_get_string(record, "id"), changes->tip);
    record_set(record, "applied_tip", json_string(changes->tip));
    return link(changes->pack_path, path) == 0 || errno == EEXIST ||
           fail_errno(error, "cannot write %s", path);
}

bool delivery_inherit(const char *state, const json_t *earlier, json_t *record, GError **error)
{
    const char *tip = json_get_string(earlier, "applied_tip");
    g_autofree char *path =
        tip ? applied_pack_path(state, json_get_string(earlier, "id"), tip) : NULL;
    return !tip ||
           keep_as_applied(state, record, &(ChangeSet){.tip = tip, .pack_path = path}, error);
}

bool delivery_undoes(const json_t *record)
{
    return gate_report_verdict(json_object_get(record, "gate")) == GATE_EMPTY &&
           json_get_string(record, "applied_tip") &&
           g_strcmp0(json_get_string(record, "applied_tip"),
                     json_get_string(json_object_get(record, "repository"), "base")) != 0;
}

/* Its change is the base itself. Any pack will do for that. */
static bool open_undoing(const char *state, const json_t *record, OpenChanges *opened,
                         GError **error)
{
    opened->pack_path = applied_pack_path(state, json_get_string(record, "id"),
                                          json_get_string(record, "applied_tip"));
    return open_at(state, record, json_get_string(json_object_get(record, "repository"), "base"),
                   opened, error);
}

static bool deliver(const char *state, json_t *record, const char *branch, bool forced,
                    const Observer *observer, GError **error)
{
    const char *id = json_get_string(record, "id");
    if (json_get_string(json_object_get(record, "repository"), "mirror_of"))
        return fail(error,
                    "run %s was on a mirror, so there is no work tree to take its change\n"
                    "to publish it: postern publish %s; for a patch: postern diff %s",
                    id, id, id);
    g_auto(OpenChanges) opened = {0};
    if (!branch && delivery_undoes(record) ? !open_undoing(state, record, &opened, error)
                                           : !delivery_open(state, record, &opened, error))
        return false;
    const char *earlier = json_get_string(record, "applied_tip");
    g_autofree char *earlier_pack = earlier ? applied_pack_path(state, id, earlier) : NULL;
    bool is_superseded = earlier && !branch && !g_str_equal(earlier, opened.changes.tip);
    if (is_superseded) {
        opened.changes.applied_tip = earlier;
        opened.changes.applied_pack_path = earlier_pack;
    }
    g_autoptr(GString) overridden = g_string_new(NULL);
    opened.changes.overridden = forced ? overridden : NULL;
    observer->busy(observer->data, "applying the change");
    bool done = branch ? change_set_branch(&opened.changes, branch, error)
                       : change_set_apply(&opened.changes, error);
    observer->busy(observer->data, NULL);
    if (!done || (!branch && (earlier || json_object_get(record, "thread")) &&
                  !keep_as_applied(state, record, &opened.changes, error)))
        return false;
    if (branch)
        record_set(record, "branch", json_text(branch));
    else
        record_set(record, "applied", record_now());
    if (overridden->len > 0)
        observer->notice(observer->data, g_strchomp(overridden->str));
    if (overridden->len > 0 || delivery_can_force(record))
        record_set(record, "forced", record_now());
    json_object_del(record, "error");
    if (!record_save(state, record, error))
        return false;
    if (is_superseded)
        unlink(earlier_pack);
    return true;
}

bool delivery_check_passed(const json_t *record, GError **error)
{
    GateVerdict verdict = gate_report_verdict(json_object_get(record, "gate"));
    if (verdict == GATE_PASS || verdict == GATE_EMPTY)
        return true;
    const char *id = json_get_string(record, "id");
    g_set_error(error, POSTERN_ERROR, ERROR_REFUSED,
                "the gate did not pass run %s\nto read it: postern diff %s", id, id);
    return false;
}

bool delivery_apply(const char *state, json_t *record, const char *branch, const Observer *observer,
                    GError **error)
{
    return delivery_check_passed(record, error) &&
           deliver(state, record, branch, false, observer, error);
}

bool delivery_can_force(const json_t *record)
{
    const json_t *gate = json_object_get(record, "gate");
    return gate_report_verdict(gate) == GATE_REFUSE && json_get_string(record, "tip") &&
           !json_is_false(json_object_get(gate, "forceable"));
}

bool delivery_force(const char *state, json_t *record, const char *branch, const Observer *observer,
                    GError **error)
{
    if (delivery_can_force(record) || delivery_check_passed(record, NULL))
        return deliver(state, record, branch, true, observer, error);
    const json_t *gate = json_object_get(record, "gate");
    const char *why = "its change set could not be kept";
    if (gate_report_verdict(gate) != GATE_REFUSE)
        why = "the gate could not finish";
    else if (json_is_false(json_object_get(gate, "forceable")))
        why = "it leads into .git or out of the work tree";
    g_set_error(error, POSTERN_ERROR, ERROR_REFUSED, "run %s cannot be forced: %s",
                json_get_string(record, "id"), why);
    return false;
}

bool delivery_diff(const char *state, json_t *record, bool binary, int out_fd, GError **error)
{
    if (!record_is_unsettled(record) &&
        gate_report_verdict(json_object_get(record, "gate")) == GATE_EMPTY)
        return true;
    g_auto(OpenChanges) opened = {0};
    return delivery_open(state, record, &opened, error) &&
           change_set_diff(&opened.changes, binary, out_fd, error);
}
