#include "handoff/code.h"

#include "base/file.h"
#include "base/helper.h"
#include "handoff/uncommitted.h"
#include "policy/forge/remote.h"
#include "publish/publisher.h"
#include "run/plan/run_policy.h"
#include "state/cleanup.h"
#include "state/gate_settings.h"
#include "workspace/git/bare.h"

/* In the scratch directory. It borrows the user's objects, and gets those that they lack. */
#define VIEW "view.git"
#define VIEW_OBJECTS VIEW "/objects"

static bool read_checkout(Code *code, GError **error)
{
    Git git = repository_git(code->repository->root);
    g_autofree char *ref = git_line(&git, GIT_ARGS("symbolic-ref", "--quiet", "HEAD"), NULL);
    if (ref && g_str_has_prefix(ref, "refs/heads/"))
        code->current = g_strdup(ref + strlen("refs/heads/"));
    code->head = git_line(&git, GIT_ARGS("rev-parse", "--verify", "HEAD^{commit}"), NULL);
    return (code->head || fail(error, "the repository has no commit yet")) &&
           uncommitted_find(code->repository, &code->is_dirty, error);
}

static bool make_view(const Code *code, const char *view, GError **error)
{
    const Repository *repository = code->repository;
    BareSpec spec = {.sha256 = repository->sha256,
                     .config = "[core]\n\tbare = true\n\tfsync = none\n",
                     .borrow = GIT_ARGS(repository->objects_dir),
                     .shallow = repository->shallow};
    g_autofree char *start = g_strconcat(code->head, "\n", NULL);
    return bare_create(BARE_DIR(view), &spec, error) &&
           bare_write(BARE_DIR(view), "refs/start", start, error);
}

/* The server fetches what origin's URL names, which a push URL need not be. */
static bool check_same(const Code *code, const Destination *destination, GError **error)
{
    g_autoptr(Remote) fetched = remote_parse(code->repository->origin, NULL, NULL),
                      pushed = remote_parse(destination->shown, NULL, NULL);
    return (fetched && pushed && span_is_caseless(span_of(fetched->path), pushed->path)) ||
           fail(error, "origin pushes to %s, but the server would fetch %s", destination->shown,
                code->repository->origin);
}

static bool read_remote(Code *code, const char *view, GError **error)
{
    const char *root = code->repository->root;

    g_auto(Destination) destination = {0};
    if (!g_utf8_validate(root, -1, NULL))
        return fail(error, "the path of the repository is not UTF-8; rename it");
    if (!destination_find(&destination, &(RunRepository){.path = (char *)root}, "origin", error) ||
        !check_same(code, &destination, error))
        return false;
    code->survey =
        forge_ask(&code->forge, "survey",
                  json_pack("{s:o, s:o, s:o}", "repository", json_text(destination.url), "git_dir",
                            helper_encode_path(view), "user_dir", helper_encode_path(root)),
                  error);
    /* A stage looks for the cut-off commits beside the objects that it borrows. */
    g_autofree char *shallow = NULL;
    return (code->survey || fail_prefix(error, "cannot read %s: ", destination.shown)) &&
           bare_read(view, "shallow", &shallow, error) &&
           bare_write(BARE_DIR(view), "objects/shallow", shallow, error);
}

static const char *head_of(const Code *code, const char *branch)
{
    return branch ? json_get_string(json_object_get(code->survey, "heads"), branch) : NULL;
}

static const char *find_branch_at_head(const Code *code)
{
    const char *likely[] = {code->current, json_get_string(code->survey, "default")}, *name;
    for (size_t i = 0; i < G_N_ELEMENTS(likely); i++)
        if (g_strcmp0(head_of(code, likely[i]), code->head) == 0)
            return likely[i];
    json_t *id;
    json_object_foreach (json_object_get(code->survey, "heads"), name, id)
        if (g_strcmp0(json_string_value(id), code->head) == 0)
            return name;
    return NULL;
}

static bool may_advance_current(const Code *code)
{
    Git git = repository_git(code->repository->root);
    const char *current = code->current, *theirs = head_of(code, current);
    return current && !code->is_dirty && !json_member_is(code->survey, "default", current) &&
           !g_strv_contains(GIT_ARGS("main", "master"), current) &&
           (!theirs ||
            git_run_fds(&git, GIT_ARGS("merge-base", "--is-ancestor", theirs, code->head), -1, -1,
                        NULL, NULL));
}

static char *choose_branch(const Code *code)
{
    if (may_advance_current(code))
        return g_strdup(code->current);
    for (unsigned number = 1;; number++) {
        g_autofree char *name = g_strdup_printf("postern/handoff-%.7s-%u", code->head, number);
        if (!head_of(code, name))
            return g_steal_pointer(&name);
    }
}

bool code_survey(Code *code, GError **error)
{
    g_autoptr(Config) config = operator_config_load(code->config_path, NULL, error);
    g_autofree char *state = config && read_checkout(code, error) ? state_dir(error) : NULL;
    if (!state || !(code->scratch = scratch_create(state, error)))
        return false;
    code->forge = (Forge){forge_settings(config, NULL), code->scratch->path};
    g_autofree char *view = scratch_path(code->scratch, VIEW);
    if (!make_view(code, view, error) || !read_remote(code, view, error))
        return false;
    const char *found = code->is_dirty ? NULL : find_branch_at_head(code);
    code->needs_push = !found;
    code->branch = found ? g_strdup(found) : choose_branch(code);
    return remote_check_branch(span_of(code->branch), error);
}

/* As much of a run's record as a publisher reads. */
static Record *make_record(const Code *code, const char *objects_dir, GError **error)
{
    bool held_back = false;
    g_autoptr(Config) config =
        run_policy_for_gate(code->config_path, code->head, &held_back, error);
    if (!config)
        return NULL;
    Record *record = record_new(code->scratch->id);
    record->gate_settings = gate_settings_describe(config);
    record->repository = (RunRepository){.path = g_strdup(code->repository->root),
                                         .store = g_strdup(objects_dir),
                                         .base = g_strdup(code->head),
                                         .head = g_strdup(code->head),
                                         .branch = g_strdup(code->current)};
    return record;
}

static bool hold_back(void *has_passed, GError **error)
{
    *(bool *)has_passed = true;
    return fail(error, "it is a rehearsal");
}

bool code_push(Code *code, bool is_rehearsal, GError **error)
{
    const Scratch *scratch = code->scratch;
    g_autofree char *objects_dir = scratch_path(scratch, VIEW_OBJECTS),
                    *index = scratch_path(scratch, "index"), *dir = scratch_path(scratch, "stage"),
                    *ledger_dir = state_run_path(scratch->path, scratch->id, NULL);
    code->tip = uncommitted_commit(code->repository, code->head, objects_dir, index, error);
    g_autoptr(Record) record = code->tip && file_make_dirs(ledger_dir, error)
                                   ? make_record(code, objects_dir, error)
                                   : NULL;
    bool has_passed = false;
    PublisherOptions options = {.state = scratch->path,
                                .record = record,
                                .forge = &code->forge,
                                .remote = "origin",
                                .branch = code->branch,
                                .dir = dir,
                                .is_allowed = is_rehearsal ? hold_back : NULL,
                                .data = &has_passed};
    g_autoptr(Publisher) publisher = record ? publisher_new(&options, error) : NULL;
    const json_t *report = NULL;
    if (publisher && publisher_push(publisher, &(Push){code->tip, -1}, &report, error))
        return true;
    if (gate_report_verdict(report) == GATE_REFUSE)
        code->refusal = json_incref((json_t *)report);
    if (has_passed)
        g_clear_error(error);
    return has_passed;
}

void code_clear(Code *code)
{
    if (code->scratch)
        cleanup_scratch(code->scratch, NULL, NULL, NULL);
    scratch_free(code->scratch);
    json_decref(code->forge.settings);
    g_free(code->head);
    g_free(code->current);
    json_decref(code->survey);
    g_free(code->branch);
    g_free(code->tip);
    json_decref(code->refusal);
}
