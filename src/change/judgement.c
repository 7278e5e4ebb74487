/* The gate judges the difference between `from` and the tip (change_set.h). To work out `from`, git
 * must read the run's objects, and only the gate may see those before they are cleaned. So if the
 * run may have moved, the gate goes first to clean them, and a second time to judge. */
#include "change/judgement.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"
#include "change/commits/moves.h"
#include "state/full_disk.h"
#include "state/gate_settings.h"

#include <fcntl.h>
#include <sys/stat.h>

typedef struct {
    const Judgement *in;
    const RunRepository *repository;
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
    json_object_foreach (judgement->record->repository.refs, name, id)
        json_array_append(ids, id);
    for (char **upstream = judgement->record->upstreams; *upstream; upstream++)
        json_array_append_new(ids, json_string(*upstream));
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
    const char *view = trial->repository->store;
    g_autofree char *shallow = g_build_filename(view, "shallow", NULL);
    g_autofree char *dir = make_dir(trial, name, error);
    if (!dir)
        return false;
    request.objects_dir = view;
    request.shallow_file = access(shallow, F_OK) == 0 ? shallow : NULL;
    request.tip = trial->tip;
    request.tip_is_leftover = judgement->result->leftover;
    request.scratch_dir = dir;
    request.secrets = judgement->secrets;
    bool asks = is_last && !judgement->result->findings;
    gate_result_clear(&trial->result);
    gate_settings_judge_asking(judgement->record->gate_settings, &request,
                               asks ? judgement->approvals : NULL, &trial->result);
    return true;
}

static bool judge_from_base(Trial *trial, bool is_last, GError **error)
{
    const Judgement *judgement = trial->in;
    AUTO_CLOSE int clean_fd = file_create_anew(judgement->pack_path, error);
    lseek(judgement->pack_fd, 0, SEEK_SET);
    GateRequest request = {.base = trial->repository->base,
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
    ChangeSet changes = {.repository = trial->repository,
                         .tip = trial->tip,
                         .pack_path = judgement->pack_path,
                         .scratch_dir = dir};
    g_autoptr(Merger) merger = dir ? merger_open(&changes, error) : NULL;
    Moves moves = {(const char *const *)trial->trusted, judgement->record->set_aside};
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
    const Record *record = judgement->record;
    bool may_have_moved = judgement->may_have_moved || record->upstreams[0] ||
                          (record->set_aside && trial->repository->dirty);
    if (!tree_remove(AT_FDCWD, judgement->dir, error) ||
        !judge_from_base(trial, !may_have_moved, error))
        return false;
    return !may_have_moved || !trial->has_pack || judge_after_moves(trial, error);
}

static void store(const GateResult *result, Record *into)
{
    codec_set_json(&into->gate, json_incref(result->report));
    codec_set_json(&into->changes, json_incref(result->changes));
    codec_set_text(&into->tip, NULL);
    codec_set_text(&into->from, NULL);
    codec_set_text(&into->moved_to, NULL);
}

/* Takes `cause`. */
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
    g_auto(Trial) trial = {judgement, &judgement->record->repository, judgement->result->tip,
                           list_trusted(judgement)};
    GError *error = NULL;
    if (!trial.tip) {
        gate_result_empty(&trial.result);
    } else if (!judge(&trial, &error)) {
        judgement_fail(judgement->state, error, into);
        return;
    }
    store(&trial.result, into);
    if (trial.has_pack && trial.result.verdict != GATE_EMPTY) {
        codec_set_text(&into->tip, trial.tip);
        codec_set_text(&into->from, trial.from);
    }
    codec_set_text(&into->moved_to, trial.moved_to);
    json_array_extend(json_object_get(into->gate, "findings"), judgement->result->findings);
    if (trial.result.verdict == GATE_ERROR) {
        g_autofree char *message =
            explain(judgement->state, g_error_new_literal(POSTERN_ERROR, trial.result.error_code,
                                                          json_get_text(into->gate, "error")));
        json_object_set_new(into->gate, "error", json_text(message));
    } else if (judgement->result->findings) {
        json_object_set_new(into->gate, "verdict", json_string(gate_verdict_name(GATE_REFUSE)));
    }
}
