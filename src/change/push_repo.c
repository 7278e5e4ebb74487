#include "change/push_repo.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/helper.h"
#include "base/tree.h"
#include "policy/forge/origin.h"
#include "state/gate_settings.h"
#include "workspace/git/bare.h"
#include "workspace/repository.h"

#include <fcntl.h>

enum {
    /* Past this many, commits that the remote has are judged as if it lacked them. */
    UPSTREAMS_MAX = 32
};

struct PushRepo {
    const Forge *forge;
    const Destination *destination;
    const Record *record;
    const char *start; /* the commit that the run started from, less uncommitted edits; or NULL */
    char *dir;
    char *git_dir;
    GPtrArray *borrowed;
    Git git;
    json_t *remote_refs; /* the answer to the last "survey" operation of postern-forge */
};

bool destination_find(Destination *destination, const RunRepository *repository, const char *name,
                      GError **error)
{
    const char *mirror_of = repository->mirror_of;
    if (mirror_of && !g_str_equal(name, "origin"))
        return fail(error, "the run was on a mirror of a remote repository, so it can be published "
                           "only to origin");
    destination->user_dir = mirror_of ? NULL : g_strdup(repository->path);
    Git user = repository_git(destination->user_dir);
    destination->url =
        mirror_of ? g_strdup(mirror_of)
                  : git_line(&user, GIT_ARGS("remote", "get-url", "--push", "--", name), NULL);
    if (!destination->url)
        return fail(error, "%s has no remote \"%s\" to publish to; see `git remote -v`",
                    destination->user_dir, name);
    const char *after_login = strrchr(destination->url, '@');
    destination->shown =
        origin_https_url(destination->url)
            ?: g_utf8_make_valid(after_login ? after_login + 1 : destination->url, -1);
    return true;
}

void destination_clear(Destination *destination)
{
    g_free(destination->url);
    g_free(destination->shown);
    g_free(destination->user_dir);
    *destination = (Destination){0};
}

static bool write_layout(const PushRepo *repo, const char *shallow, GError **error)
{
    const char *base = repo->record->repository.base;
    g_autofree const char **borrowed = g_new0(const char *, repo->borrowed->len + 1);
    memcpy(borrowed, repo->borrowed->pdata, repo->borrowed->len * sizeof *borrowed);
    BareSpec spec = {.sha256 = strlen(base) == 64,
                     .config = "[core]\n\tbare = true\n\tfsync = none\n",
                     .borrow = borrowed,
                     .shallow = shallow};
    return bare_create(BARE_DIR(repo->git_dir), &spec, error);
}

PushRepo *push_repo_new(const Forge *forge, const Destination *destination, const Record *record,
                        const char *dir, GError **error)
{
    const RunRepository *repository = &record->repository;
    const char *view = repository->store;
    g_autoptr(PushRepo) repo = g_new(PushRepo, 1);
    *repo = (PushRepo){forge,
                       destination,
                       record,
                       repository->head,
                       g_strdup(dir),
                       g_build_filename(dir, "stage.git", NULL),
                       g_ptr_array_new_with_free_func(g_free)};
    repo->git = (Git){.git_dir = repo->git_dir};
    g_ptr_array_add(repo->borrowed, g_strdup(view));
    g_autofree char *shallow = NULL;
    g_autofree char *start = repo->start ? g_strconcat(repo->start, "\n", NULL) : NULL;
    /* With refs/start, a fetch brings only what is newer than the run's starting commit. */
    return file_make_dirs(dir, error) && bare_read(view, "shallow", &shallow, error) &&
                   write_layout(repo, shallow, error) &&
                   bare_write(BARE_DIR(repo->git_dir), "refs/start", start, error)
               ? g_steal_pointer(&repo)
               : NULL;
}

void push_repo_free(PushRepo *repo)
{
    g_free(repo->dir);
    g_free(repo->git_dir);
    g_ptr_array_unref(repo->borrowed);
    json_decref(repo->remote_refs);
    g_free(repo);
}

const Git *push_repo_git(const PushRepo *repo)
{
    return &repo->git;
}

bool push_repo_borrow(PushRepo *repo, const char *objects_dir, GError **error)
{
    g_autofree char *shallow = NULL;
    g_ptr_array_add(repo->borrowed, g_strdup(objects_dir));
    return bare_read(repo->git_dir, "shallow", &shallow, error) &&
           write_layout(repo, shallow, error);
}

/* Returns the members that forge/client.h calls PLACE. */
static json_t *place(const PushRepo *repo)
{
    return json_pack("{s:o, s:o, s:o*}", "repository", json_text(repo->destination->url), "git_dir",
                     helper_encode_path(repo->git_dir), "user_dir",
                     helper_encode_path(repo->destination->user_dir));
}

bool push_repo_read_remote(PushRepo *repo, json_t *branches, GError **error)
{
    json_t *request = place(repo);
    json_object_set(request, "branches", branches);
    json_decref(repo->remote_refs);
    repo->remote_refs = forge_ask(repo->forge, "survey", request, error);
    return repo->remote_refs || fail_prefix(error, "cannot read %s: ", repo->destination->shown);
}

const char *push_repo_head(const PushRepo *repo, const char *branch)
{
    return branch ? json_get_string(json_object_get(repo->remote_refs, "heads"), branch) : NULL;
}

const char *push_repo_default_branch(const PushRepo *repo)
{
    return json_get_string(repo->remote_refs, "default");
}

bool push_repo_contains(const PushRepo *repo, const char *tip, const char *commit)
{
    return tip && git_run_fds(&repo->git, GIT_ARGS("merge-base", "--is-ancestor", commit, tip), -1,
                              -1, NULL, NULL);
}

char **push_repo_messages(const PushRepo *repo, const char *tip, const char *head, GError **error)
{
    g_autoptr(GString) log =
        git_run(&repo->git,
                GIT_ARGS("log", "-z", "--reverse", "--first-parent", "--no-merges",
                         "--max-count=100", "--format=%B", tip, "--not", head, repo->start),
                span_of(""), NULL, error);
    if (!log)
        return NULL;
    g_autoptr(GStrvBuilder) messages = g_strv_builder_new();
    for (Span rest = span_of_string(log), message; span_take(&rest, '\0', &message);)
        g_strv_builder_add(messages, message.data);
    return g_strv_builder_end(messages);
}

/* The newest commits that the user's history shares with any of the remote's other branches. */
static bool find_shared(const PushRepo *repo, const char *branch, GPtrArray *upstreams,
                        GError **error)
{
    g_autoptr(GString) range = g_string_new(repo->start);
    const char *name;
    json_t *id;
    json_object_foreach (json_object_get(repo->remote_refs, "heads"), name, id)
        if (!g_str_equal(name, branch))
            g_string_append_printf(range, "\n^%s", json_string_value(id));
    g_string_append_c(range, '\n');
    g_autoptr(GString) lines =
        git_run(&repo->git, GIT_ARGS("rev-list", "--boundary", "--ignore-missing", "--stdin"),
                span_of_string(range), NULL, error);
    if (lines && lines->len == 0)
        g_ptr_array_add(upstreams, g_strdup(repo->start));
    for (Span rest = lines ? span_of_string(lines) : span_of(""), line;
         upstreams->len < UPSTREAMS_MAX && span_take(&rest, '\n', &line);)
        if (span_starts_with(line, "-"))
            g_ptr_array_add(upstreams, span_dup(span_skip(line, 1)));
    return lines != NULL;
}

static char **list_upstreams(const PushRepo *repo, const Candidate *candidate, GError **error)
{
    g_autoptr(GPtrArray) upstreams = g_ptr_array_new_with_free_func(g_free);
    const char *known[] = {candidate->floor, push_repo_head(repo, push_repo_default_branch(repo))};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (known[i] && !g_str_equal(known[i], candidate->base))
            g_ptr_array_add(upstreams, g_strdup(known[i]));
    if (repo->start && !find_shared(repo, candidate->branch, upstreams, error))
        return NULL;
    g_ptr_array_add(upstreams, NULL);
    return (char **)g_ptr_array_free(g_steal_pointer(&upstreams), FALSE);
}

static bool judge(const PushRepo *repo, const Candidate *candidate, GateResult *result,
                  GError **error)
{
    g_autofree char *gate_dir = g_build_filename(repo->dir, "gate", NULL);
    g_autofree char *objects_dir = g_build_filename(repo->git_dir, "objects", NULL);
    g_autofree char *shallow = g_build_filename(repo->git_dir, "shallow", NULL);
    g_auto(GStrv) upstreams = list_upstreams(repo, candidate, error);
    if (!upstreams || !tree_remove(AT_FDCWD, gate_dir, error) || !file_make_dirs(gate_dir, error))
        return false;
    bool has_pack = candidate->pack_fd >= 0;
    AUTO_CLOSE int clean_fd = has_pack ? file_open_nameless(repo->dir, error) : -1;
    if (has_pack && clean_fd < 0)
        return false;
    GateRequest request = {.objects_dir = objects_dir,
                           .shallow_file = access(shallow, F_OK) == 0 ? shallow : NULL,
                           .base = candidate->base,
                           .tip = candidate->tip,
                           .pack_fd = candidate->pack_fd,
                           .clean_pack_fd = clean_fd,
                           .scratch_dir = gate_dir,
                           .secrets = candidate->secrets,
                           .upstreams = (const char *const *)upstreams,
                           .from_merge_base = true,
                           .stop_fd = repo->forge->stop_fd};
    g_autoptr(json_t) settings = json_deep_copy(repo->record->gate_settings);
    gate_settings_approve(settings, candidate->approved);
    gate_settings_judge_asking(settings, &request, candidate->approvals, result);
    if (!tree_remove(AT_FDCWD, gate_dir, error))
        return false;
    return !has_pack || result->verdict < GATE_EMPTY ||
           (lseek(clean_fd, 0, SEEK_SET) == 0 &&
            git_run_fds(&repo->git, GIT_ARGS("index-pack", "--stdin"), clean_fd, -1, NULL, error));
}

void push_repo_judge(const PushRepo *repo, const Candidate *candidate, GateResult *result)
{
    g_autoptr(GError) error = NULL;
    if (judge(repo, candidate, result, &error))
        return;
    gate_result_clear(result);
    gate_result_error(result, error ? error->message : "cannot read the gate's pack");
}

json_t *push_repo_push(const PushRepo *repo, const char *branch, const char *old_id,
                       const char *new_id, GError **error)
{
    json_t *request = place(repo);
    json_object_update_new(
        request, json_pack("{s:s, s:s*, s:s}", "branch", branch, "old", old_id, "new", new_id));
    return forge_ask(repo->forge, "push", request, error);
}
