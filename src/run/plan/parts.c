#include "run/plan/parts.h"

#include "base/file.h"
#include "base/spawn.h"
#include "base/tree.h"
#include "cache/mirror.h"
#include "policy/config/profile.h"
#include "policy/config/project.h"
#include "run/plan/continuation.h"
#include "run/plan/dependencies.h"
#include "run/plan/run_policy.h"
#include "run/setup.h"
#include "state/cleanup.h"
#include "state/record_file.h"
#include "state/thread_files.h"
#include "workspace/repository.h"

/* Where the sandbox sees a repository that was given by URL, or each of several repositories. */
#define WORKSPACES_DIR "/workspace/"

static void part_free(void *data)
{
    Part *part = data;
    g_clear_pointer(&part->workspace, workspace_free);
    scratch_free(part->scratch);
    record_free(part->record);
    remote_free(part->remote);
    g_free(part);
}

static Part *add_part(GPtrArray *parts, const char *state, const char *id, GError **error)
{
    Scratch *scratch = scratch_create_as(state, id, error);
    if (!scratch)
        return NULL;
    Part *part = g_new(Part, 1);
    *part = (Part){scratch, record_new(scratch->id)};
    g_ptr_array_add(parts, part);
    return part;
}

GPtrArray *parts_new(const char *state, const char *id, GError **error)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(part_free);
    return add_part(parts, state, id, error) ? g_steal_pointer(&parts) : NULL;
}

GPtrArray *parts_resume(const char *state, const char *id, int *lock, GError **error)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(part_free);
    Part *part = g_new0(Part, 1);
    g_ptr_array_add(parts, part);
    if (!(part->scratch = scratch_adopt(state, id, error)) ||
        (*lock = record_lock(state, id, error)) < 0 ||
        !(part->record = record_load(state, id, error)))
        return NULL;
    if (!record_set_status(part->record, STATUS_RUNNING, error))
        return NULL;
    codec_set_text(&part->record->error, NULL);
    return thread_clean_scratch(part->scratch, error) ? g_steal_pointer(&parts) : NULL;
}

/* Returns the run's repositories, each as a path, a URL or OWNER/NAME. The list may be empty. */
static char **list_repositories(const PartsOptions *options, GError **error)
{
    const RunSpec *spec = &options->launch->spec;
    if (profile_repository_is(options->policy->config, "none")) {
        if ((!spec->repos || spec->repo_is_implied) && !spec->project && !spec->ref &&
            !spec->includes && !run_spec_delivers(spec))
            return g_new0(char *, 1);
        error_set(error,
                  "a run with the profile %s has no repository; leave out the options that need "
                  "one, or choose another profile",
                  profile_name(options->policy->config));
        return NULL;
    }
    if (!spec->project)
        return spec->repos ? g_strdupv(spec->repos) : g_new0(char *, 1);
    g_autoptr(GPtrArray) remotes =
        project_find(options->policy->config, spec->project, forge_host(options->forge), error);
    if (!remotes ||
        (remotes->len == 0 &&
         !fail(error,
               "the project %s has no active repository; add one to the project in your config",
               spec->project)))
        return NULL;
    g_autoptr(json_t) urls = access_remotes_to_json(remotes);
    return json_to_strv(urls);
}

/* Returns the local directory for `source`. For a remote repository that is Postern's mirror, which
 * is fetched first, and *url is set. */
static char *find_directory(const PartsOptions *options, const char *source, char **url,
                            GError **error)
{
    char *dir = NULL;
    if (!mirror_locate(source, forge_host(options->forge), &dir, url, error) || dir)
        return dir;
    /* A worker has fetched the repository already. */
    if (options->launch->assignment)
        return mirror_path(options->state, forge_host(options->forge), *url);
    observer_busy(options->observer, "fetching the repository");
    dir = mirror_update(options->state, options->forge, *url, 0, error);
    observer_busy(options->observer, NULL);
    return dir;
}

static char *choose_mount_point(const GPtrArray *parts, const char *source)
{
    g_autofree char *base = g_path_get_basename(source);
    if (g_str_has_suffix(base, ".git"))
        base[strlen(base) - strlen(".git")] = '\0';
    g_strcanon(base, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-._", '-');
    const char *name = base[strspn(base, ".")] ? base : "repository";
    for (unsigned number = 1;; number++) {
        g_autofree char *place = number == 1
                                     ? g_strconcat(WORKSPACES_DIR, name, NULL)
                                     : g_strdup_printf(WORKSPACES_DIR "%s-%u", name, number);
        bool taken = false;
        for (guint i = 0; i < parts->len; i++) {
            const Workspace *other = ((const Part *)parts->pdata[i])->workspace;
            taken |= other && g_str_equal(workspace_root_in_sandbox(other), place);
        }
        if (!taken)
            return g_steal_pointer(&place);
    }
}

/* A run can commit and push whatever it can see, so a run that may push is not given the user's
 * uncommitted work. */
static void warn_of_uncommitted_work(Policy *policy, const char *dir)
{
    Git user = repository_git(dir);
    g_autofree char *changed = git_line(&user, GIT_ARGS("status", "--porcelain"), NULL);
    if (changed && *changed)
        g_ptr_array_add(policy->warnings,
                        g_strdup("a run that may push starts from HEAD, without your uncommitted "
                                 "work; commit what it needs"));
}

static bool check_key_is_outside(const PartsOptions *options, const Workspace *workspace,
                                 GError **error)
{
    g_autofree char *key =
        realpath(config_text(options->policy->config, KEY_GITHUB_KEY_FILE) ?: "", NULL);
    return !key || !path_is_within(key, workspace_root(workspace)) ||
           fail(error,
                "the GitHub App's key, %s, is in the repository, where the run could read it; move "
                "it out",
                key);
}

static bool add_to_policy(Part *part, const PartsOptions *options, bool from_work_tree,
                          GError **error)
{
    const char *origin = workspace_origin(part->workspace);
    part->remote = origin ? remote_parse(origin, forge_host(options->forge), NULL) : NULL;
    return check_key_is_outside(options, part->workspace, error) &&
           run_policy_add_repository(options->policy, options->state, part->workspace,
                                     from_work_tree, error);
}

static guint count_requests(const Config *config, ConfigKey key)
{
    const GPtrArray *settings = config_all(config, key);
    guint count = 0;
    for (guint i = 0; i < settings->len; i++)
        count += ((const Setting *)settings->pdata[i])->source == FROM_REPOSITORY;
    return count;
}

static char **list_includes(const PartsOptions *options)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (char **path = options->launch->spec.includes; path && *path; path++)
        g_strv_builder_add(paths, *path);
    for (guint i = 0; options->own_files && i < options->own_files->len; i++)
        g_strv_builder_add(paths, options->own_files->pdata[i]);
    return g_strv_builder_end(paths);
}

/* An overlay would be writable in a work tree that is not, and a run with its own kernel could not
 * remove it. */
static bool must_copy_includes(const Config *config)
{
    Isolation isolation;
    return !profile_repository_is(config, "write") ||
           (isolation_settle(config, &isolation, NULL) && isolation_changes_file_stat(&isolation));
}

/* Gives the part the directories of its setup, and then those of the user's that it may have. */
static bool provide_dependencies(const Part *part, const PartsOptions *options,
                                 const SetupRequest *setup, GError **error)
{
    Record *record = part->record;
    bool may_have_users = options->launch->credentials->is_personal &&
                          !record->repository.mirror_of &&
                          !profile_is_public_or_review(options->policy->config);
    return setup_provide(setup, record, error) &&
           dependencies_check_includes(part->workspace, record->setup, error) &&
           (!may_have_users ||
            dependencies_add(options->policy, part->workspace, record->setup, error));
}

static bool open_part(GPtrArray *parts, Part *part, const PartsOptions *options, const char *source,
                      bool is_alone, GError **error)
{
    const RunSpec *run = &options->launch->spec;
    Policy *policy = options->policy;
    bool is_first = part == parts->pdata[0];
    g_autofree char *url = NULL, *dir = find_directory(options, source, &url, error);
    g_autofree char *place =
        dir && (url || !is_alone) ? choose_mount_point(parts, url ?: dir) : NULL;
    g_autofree char *cache_dir = g_build_filename(options->state, "cache", NULL);
    g_autofree char *scratch_dir = scratch_path(part->scratch, SCRATCH_WORKSPACE);
    const char *ref = is_first ? run->ref : NULL;
    g_auto(GStrv) includes = is_first ? list_includes(options) : NULL;
    WorkspaceOptions for_workspace = {.dir = dir,
                                      .ref = ref ?: (url || options->branch ? "HEAD" : NULL),
                                      .includes = (const char *const *)includes,
                                      .copies_includes =
                                          run->includes && must_copy_includes(policy->config),
                                      .excludes = policy->agent ? policy->agent->excludes : NULL,
                                      .place = place,
                                      .branch = options->branch,
                                      .state_dir = options->state,
                                      .cache_dir = cache_dir,
                                      .scratch_dir = scratch_dir,
                                      .identity = options->identity,
                                      .earlier = continuation_repository(options->launch->earlier),
                                      .is_mirror = url != NULL,
                                      .is_minimal = profile_is_public_or_review(policy->config),
                                      .warnings = policy->warnings};
    if (!dir || !file_make_dirs(cache_dir, error) || !file_make_dirs(scratch_dir, error))
        return false;
    if (options->branch && !url && !ref && !for_workspace.earlier)
        warn_of_uncommitted_work(policy, dir);
    observer_busy(options->observer, "preparing the workspace");
    part->workspace = workspace_create(&for_workspace, error);
    observer_busy(options->observer, NULL);
    if (!part->workspace)
        return false;
    workspace_describe(part->workspace, record_add_repository(part->record));
    codec_set_text(&part->record->repository.mirror_of, url);
    SetupRequest setup = {options->state,
                          policy,
                          part->scratch,
                          part->workspace,
                          options->observer,
                          options->launch->credentials,
                          options->execute,
                          count_requests(policy->config, KEY_SETUP_RUN),
                          count_requests(policy->config, KEY_SETUP_INPUTS),
                          is_first};
    return add_to_policy(part, options, !for_workspace.ref && !for_workspace.earlier, error) &&
           (!options->execute || provide_dependencies(part, options, &setup, error));
}

static bool reopen_part(Part *part, const PartsOptions *options, GError **error)
{
    return !part->record->repository.path ||
           ((part->workspace = cleanup_reopen_workspace(part->scratch, error)) &&
            add_to_policy(part, options, false, error));
}

bool parts_open(GPtrArray *parts, const PartsOptions *options, GError **error)
{
    const Launch *launch = options->launch;
    if (launch->mode == MODE_WAKE_THREAD)
        return reopen_part(parts->pdata[0], options, error);
    if (launch->mode == MODE_SETUP)
        return run_policy_add_registries(options->policy, options->state,
                                         launch->internal.registries, error);
    g_auto(GStrv) names = list_repositories(options, error);
    if (!names || !names[0])
        return names != NULL;
    if (names[1] && (launch_is_thread(launch) || launch->earlier))
        return fail(error, "a thread or a run with --continue can have only one repository");
    if (g_strv_length(names) > PROJECT_REPOSITORIES_MAX)
        return fail(error, "a run can have at most %d repositories", PROJECT_REPOSITORIES_MAX);
    /* Without the gate's program no change could be collected, so fail before any work is done. */
    g_autofree char *gate = spawn_helper_path("postern-gate", error);
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    for (char **source = names; gate && *source; source++) {
        Part *part =
            source == names ? parts->pdata[0] : add_part(parts, options->state, NULL, error);
        if (!part || !open_part(parts, part, options, *source, !names[1], error))
            return false;
        if (part->remote && remote_list_find(seen, part->remote))
            return fail(error, "the repository %s is given twice", part->remote->git_url);
        if (part->remote)
            g_ptr_array_add(seen, part->remote);
    }
    return gate != NULL;
}

GPtrArray *parts_remotes(const GPtrArray *parts)
{
    GPtrArray *remotes = remote_list_new();
    for (guint i = 0; i < parts->len; i++) {
        const Part *part = parts->pdata[i];
        if (part->remote)
            g_ptr_array_add(remotes, remote_copy(part->remote));
    }
    return remotes;
}

void parts_link_records(const GPtrArray *parts)
{
    Record *first = ((Part *)parts->pdata[0])->record;
    for (guint i = 1; i < parts->len; i++) {
        Record *record = ((Part *)parts->pdata[i])->record;
        if (!record->part_of)
            codec_add_text(&first->parts, record->id);
        codec_set_text(&record->part_of, first->id);
        record_copy_part(record, first, RECORD_SHARED);
    }
}

bool parts_save(const char *state, const GPtrArray *parts, GError **error)
{
    parts_link_records(parts);
    for (guint i = 0; i < parts->len; i++) {
        const Part *part = parts->pdata[i];
        g_autofree char *dir = state_run_path(state, part->scratch->id, NULL);
        if (!file_make_dirs(dir, error) || !record_save(state, part->record, error))
            return false;
    }
    return true;
}
