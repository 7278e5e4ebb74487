/* The gate judges the difference between `from` and the tip (change_set.h). To work out `from`, git
 * must read the run's objects, and only the gate may see those before they are cleaned. So if the
 * run may have moved, the gate goes first to clean them, and a second time to judge. */
#include "change/verdict.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"
#include "change/commits/moves.h"
#include "state/gate_settings.h"

#include <fcntl.h>
#include <sys/stat.h>

typedef struct {
    const Judgement *in;
    const json_t *repository;
    const char *tip;
    char **trusted;
    GateResult result;
    bool has_pack;
    char *from;
    char *moved_to;
} Trial;

static void trial_clear(Trial *trial)
{
    g_strfreev(trial->trusted);
    gate_result_clear(&trial->result);
    g_free(trial->from);
    g_free(trial->moved_to);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

/* The commits that the run was given, and those that the origin was seen to have. */
static char **list_trusted(const Judgement *judgement)
{
    g_autoptr(json_t) ids = json_array();
    const char *name;
    json_t *id;
    json_object_foreach (json_object_get(json_object_get(judgement->record, "repository"), "refs"),
                         name, id)
        json_array_append(ids, id);
    json_array_extend(ids, json_object_get(judgement->record, "upstreams"));
    if (judgement->applied_tip)
        json_array_append_new(ids, json_string(judgement->applied_tip));
    return json_to_strv(ids);
}

static char *make_dir(const Trial *trial, const char *name, GError **error)
{
    g_autofree char *dir = g_build_filename(trial->in->dir, name, NULL);
    return file_make_dirs(dir, error) ? g_steal_pointer(&dir) : NULL;
}

/* `request` has only what differs between the two times. */
static bool ask_gate(Trial *trial, GateRequest request, const char *name, bool is_last,
                     GError **error)
{
    const Judgement *judgement = trial->in;
    const char *view = json_get_text(trial->repository, "store");
    g_autofree char *shallow = g_build_filename(view, "shallow", NULL);
    g_autofree char *dir = make_dir(trial, name, error);
    if (!dir)
        return false;
    request.objects_dir = view;
    request.shallow_file = access(shallow, F_OK) == 0 ? shallow : NULL;
    request.tip = trial->tip;
    request.tip_is_leftover = json_is_true(json_object_get(judgement->result, "leftover"));
    request.scratch_dir = dir;
    request.secrets = judgement->secrets;
    bool asks = is_last && json_array_size(json_object_get(judgement->result, "findings")) == 0;
    gate_result_clear(&trial->result);
    gate_settings_judge_asking(json_object_get(judgement->record, "gate_settings"), &request,
                               asks ? judgement->approvals : NULL, &trial->result);
    return true;
}

static bool judge_from_base(Trial *trial, bool is_last, GError **error)
{
    const Judgement *judgement = trial->in;
    AUTO_CLOSE int clean_fd = file_create_anew(judgement->pack_path, error);
    lseek(judgement->pack_fd, 0, SEEK_SET);
    GateRequest request = {.base = json_get_text(trial->repository, "base"),
                           .pack_fd = judgement->pack_fd,
                           .clean_pack_fd = clean_fd,
                           .upstreams = is_last ? NULL : (const char *const *)trial->trusted};
    if (clean_fd < 0 || !ask_gate(trial, request, "first", is_last, error))
        return false;
    struct stat status;
    if (fsync(clean_fd) < 0 || fstat(clean_fd, &status) < 0)
        return fail_errno(error, "cannot write %s", judgement->pack_path);
    trial->has_pack = status.st_size > 0;
    return true;
}

static bool add_from_to_pack(const Trial *trial, const Merger *merger, GError **error)
{
    g_autofree char *revisions = g_strdup_printf("%s\n%s\n^%s\n^%s^{tree}\n", trial->tip,
                                                 trial->from, merger->base, merger->base);
    AUTO_CLOSE int pack_fd = file_create_anew(trial->in->pack_path, error);
    return pack_fd >= 0 && merger_write_pack(merger, revisions, pack_fd, error) &&
           (fsync(pack_fd) == 0 || fail_errno(error, "cannot write %s", trial->in->pack_path));
}

static bool judge_after_moves(Trial *trial, GError **error)
{
    const Judgement *judgement = trial->in;
    g_autofree char *dir = make_dir(trial, "moves", error);
    ChangeSet changes = {.repository = (json_t *)trial->repository,
                         .tip = trial->tip,
                         .pack_path = judgement->pack_path,
                         .scratch_dir = dir};
    g_autoptr(Merger) merger = dir ? merger_open(&changes, error) : NULL;
    Moves moves = {(const char *const *)trial->trusted,
                   json_is_true(json_object_get(judgement->record, "set_aside"))};
    if (!merger ||
        (judgement->applied_tip && !merger_add_pack(merger, judgement->applied_pack_path, error)) ||
        !moves_find_from(merger, &moves, &trial->from, &trial->moved_to, error) ||
        (trial->from && !add_from_to_pack(trial, merger, error)))
        return false;
    g_autofree char *objects_dir = g_build_filename(merger->git_dir, "objects", NULL);
    GateRequest request = {.base = trial->from ?: merger->base,
                           .pack_fd = -1,
                           .clean_pack_fd = -1,
                           .more_objects_dirs = GIT_ARGS(objects_dir)};
    return ask_gate(trial, request, "second", true, error);
}

static bool judge(Trial *trial, GError **error)
{
    const Judgement *judgement = trial->in;
    const json_t *record = judgement->record;
    bool may_have_moved = judgement->may_have_moved ||
                          json_array_size(json_object_get(record, "upstreams")) > 0 ||
                          (json_is_true(json_object_get(record, "set_aside")) &&
                           json_is_true(json_object_get(trial->repository, "dirty")));
    if (!tree_remove(AT_FDCWD, judgement->dir, error) ||
        !judge_from_base(trial, !may_have_moved, error))
        return false;
    return !may_have_moved || !trial->has_pack || judge_after_moves(trial, error);
}

static json_t *describe(const GateResult *result)
{
    return json_pack("{s:O, s:O*}", "gate", result->report, "changes", result->changes);
}

json_t *judgement_of_error(const char *message)
{
    g_auto(GateResult) result = {0};
    gate_result_error(&result, message);
    return describe(&result);
}

json_t *judgement_make(const Judgement *judgement)
{
    g_auto(Trial) trial = {judgement, json_object_get(judgement->record, "repository"),
                           json_get_string(judgement->result, "tip"), list_trusted(judgement)};
    g_autoptr(GError) error = NULL;
    if (!trial.tip)
        gate_result_empty(&trial.result);
    else if (!judge(&trial, &error))
        return judgement_of_error(error->message);

    json_t *outcome = describe(&trial.result);
    if (trial.has_pack && trial.result.verdict != GATE_EMPTY)
        json_object_update_new(outcome,
                               json_pack("{s:s, s:s*}", "tip", trial.tip, "from", trial.from));
    if (trial.moved_to)
        json_object_set_new(outcome, "moved_to", json_string(trial.moved_to));
    json_t *findings = json_object_get(judgement->result, "findings");
    json_array_extend(json_object_get(trial.result.report, "findings"), findings);
    if (json_array_size(findings) > 0 && trial.result.verdict != GATE_ERROR)
        json_object_set_new(trial.result.report, "verdict", json_string("refuse"));
    return outcome;
}
