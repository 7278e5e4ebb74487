/* The gate must judge only the run's own work: the difference between `from` and the tip
 * (commits/change_set.h). If the run stayed on its base, `from` is the base, and one pass of the
 * gate is enough.
 *
 * If the run may have pulled, rebased or switched branches, git has to read the run's commits to
 * work out `from`. But git on the host must never open a pack that a run made. So there are three
 * steps:
 *
 *   1. The gate reads the untrusted pack, and writes a clean one of the objects that it checked.
 *      Its verdict counts only if it could write no such pack.
 *   2. Git works out `from` with the clean pack (commits/moves.h), and `from` is added to the pack.
 *   3. The gate judges the difference between `from` and the tip.
 *
 * Only the last pass may ask a person for an approval. Whatever capture could not pack is added to
 * the findings afterwards, and makes the verdict a refusal. */
#include "change/judgement.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"
#include "change/commits/moves.h"
#include "state/full_disk.h"
#include "state/gate_settings.h"

#include <fcntl.h>
#include <sys/stat.h>

/* A judgement in progress. */
typedef struct {
    const Judgement *in;
    const RunRepository *repository;
    const char *tip;
    char **trusted;    /* see list_trusted() */
    GateResult result; /* of the latest pass */
    bool has_pack;     /* the gate wrote a clean pack */
    char *from;
    char *moved_to;
} Judging;

static void judging_clear(Judging *judging)
{
    g_strfreev(judging->trusted);
    gate_result_clear(&judging->result);
    g_free(judging->from);
    g_free(judging->moved_to);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Judging, judging_clear)

/* Returns the commits that are known not to be new work of the run's: those that it was given,
 * those that the origin was seen to have, and the tip that is applied already. */
static char **list_trusted(const Judgement *judgement)
{
    g_autoptr(json_t) ids = json_array();
    const char *name;
    json_t *id;
    json_object_foreach (judgement->record->repository.refs, name, id)
        json_array_append(ids, id);
    for (char **upstream = judgement->record->upstreams; *upstream; upstream++)
        json_array_append_new(ids, json_string(*upstream));
    if (judgement->applied_tip)
        json_array_append_new(ids, json_string(judgement->applied_tip));
    return json_to_strv(ids);
}

static char *make_dir(const Judging *judging, const char *name, GError **error)
{
    g_autofree char *dir = g_build_filename(judging->in->dir, name, NULL);
    return file_make_dirs(dir, error) ? g_steal_pointer(&dir) : NULL;
}

/* One pass of the gate, in the temporary directory `name`. The caller fills in only those fields of
 * `request` that differ between the passes. */
static bool ask_gate(Judging *judging, GateRequest request, const char *name, bool is_last,
                     GError **error)
{
    const Judgement *judgement = judging->in;
    const char *view = judging->repository->store;
    g_autofree char *shallow = g_build_filename(view, "shallow", NULL);
    g_autofree char *dir = make_dir(judging, name, error);
    if (!dir)
        return false;
    request.objects_dir = view;
    request.shallow_file = access(shallow, F_OK) == 0 ? shallow : NULL;
    request.tip = judging->tip;
    request.tip_is_leftover = judgement->result->leftover;
    request.scratch_dir = dir;
    request.secrets = judgement->secrets;
    bool asks = is_last && !judgement->result->findings;
    gate_result_clear(&judging->result);
    gate_settings_judge_asking(judgement->record->gate_settings, &request,
                               asks ? judgement->approvals : NULL, &judging->result);
    return true;
}

static bool judge_from_base(Judging *judging, bool is_last, GError **error)
{
    const Judgement *judgement = judging->in;
    AUTO_CLOSE int clean_fd = file_create_anew(judgement->pack_path, error);
    lseek(judgement->pack_fd, 0, SEEK_SET);
    GateRequest request = {.base = judging->repository->base,
                           .pack_fd = judgement->pack_fd,
                           .clean_pack_fd = clean_fd,
                           .upstreams = is_last ? NULL : (const char *const *)judging->trusted};
    if (clean_fd < 0 || !ask_gate(judging, request, "first", is_last, error))
        return false;
    struct stat status;
    if (fsync(clean_fd) < 0 || fstat(clean_fd, &status) < 0)
        return fail_errno(error, "cannot write %s", judgement->pack_path);
    judging->has_pack = status.st_size > 0;
    return true;
}

static bool add_from_to_pack(const Judging *judging, const Merger *merger, GError **error)
{
    g_autofree char *revisions = g_strdup_printf("%s\n%s\n^%s\n^%s^{tree}\n", judging->tip,
                                                 judging->from, merger->base, merger->base);
    AUTO_CLOSE int pack_fd = file_create_anew(judging->in->pack_path, error);
    return pack_fd >= 0 && merger_write_pack(merger, revisions, pack_fd, error) &&
           (fsync(pack_fd) == 0 || fail_errno(error, "cannot write %s", judging->in->pack_path));
}

static bool judge_after_moves(Judging *judging, GError **error)
{
    const Judgement *judgement = judging->in;
    g_autofree char *dir = make_dir(judging, "moves", error);
    ChangeSet changes = {.repository = judging->repository,
                         .tip = judging->tip,
                         .pack_path = judgement->pack_path,
                         .scratch_dir = dir};
    g_autoptr(Merger) merger = dir ? merger_open(&changes, error) : NULL;
    Moves moves = {(const char *const *)judging->trusted, judgement->record->set_aside};
    if (!merger ||
        (judgement->applied_tip && !merger_add_pack(merger, judgement->applied_pack_path, error)) ||
        !moves_find_from(merger, &moves, &judging->from, &judging->moved_to, error) ||
        (judging->from && !add_from_to_pack(judging, merger, error)))
        return false;
    g_autofree char *objects_dir = g_build_filename(merger->git_dir, "objects", NULL);
    GateRequest request = {.base = judging->from ?: merger->base,
                           .pack_fd = -1,
                           .clean_pack_fd = -1,
                           .more_objects_dirs = GIT_ARGS(objects_dir)};
    return ask_gate(judging, request, "second", true, error);
}

static bool judge(Judging *judging, GError **error)
{
    const Judgement *judgement = judging->in;
    const Record *record = judgement->record;
    bool may_have_moved = judgement->may_have_moved || record->upstreams[0] ||
                          (record->set_aside && judging->repository->dirty);
    if (!tree_remove(AT_FDCWD, judgement->dir, error) ||
        !judge_from_base(judging, !may_have_moved, error))
        return false;
    return !may_have_moved || !judging->has_pack || judge_after_moves(judging, error);
}

static void store(const GateResult *result, Record *into)
{
    codec_set_json(&into->gate, json_incref(result->report));
    codec_set_json(&into->changes, json_incref(result->changes));
    codec_set_text(&into->tip, NULL);
    codec_set_text(&into->from, NULL);
    codec_set_text(&into->moved_to, NULL);
}

/* Returns the message of `cause`, reworded if a full disk is to blame. Takes `cause`. */
static char *explain(const char *state, GError *cause)
{
    g_autoptr(GError) owned = cause;
    full_disk_explain(state, NULL, &owned);
    return g_strdup(owned->message);
}

void judgement_fail(const char *state, GError *cause, Record *into)
{
    g_autofree char *message = explain(state, cause);
    g_auto(GateResult) result = {0};
    gate_result_error(&result, message);
    store(&result, into);
}

void judgement_make(const Judgement *judgement, Record *into)
{
    g_auto(Judging) judging = {judgement, &judgement->record->repository, judgement->result->tip,
                               list_trusted(judgement)};
    GError *error = NULL;
    if (!judging.tip) {
        gate_result_empty(&judging.result);
    } else if (!judge(&judging, &error)) {
        judgement_fail(judgement->state, error, into);
        return;
    }
    store(&judging.result, into);
    if (judging.has_pack && judging.result.verdict != GATE_EMPTY) {
        codec_set_text(&into->tip, judging.tip);
        codec_set_text(&into->from, judging.from);
    }
    codec_set_text(&into->moved_to, judging.moved_to);
    json_array_extend(json_object_get(into->gate, "findings"), judgement->result->findings);
    if (judging.result.verdict == GATE_ERROR) {
        g_autofree char *message =
            explain(judgement->state, g_error_new_literal(POSTERN_ERROR, judging.result.error_code,
                                                          json_get_text(into->gate, "error")));
        json_object_set_new(into->gate, "error", json_text(message));
    } else if (judgement->result->findings) {
        json_object_set_new(into->gate, "verdict", json_string(gate_verdict_name(GATE_REFUSE)));
    }
}
