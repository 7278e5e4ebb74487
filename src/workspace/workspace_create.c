/* Makes a workspace: takes a snapshot of the user's repository, checks it out, and adds what
 * belongs to this run alone: its .git, the files of --include, and the notes for
 * postern-capture. */
#include "base/fd.h"
#include "base/tree.h"
#include "workspace/capture.h"
#include "workspace/folders.h"
#include "workspace/include.h"
#include "workspace/private_git.h"
#include "workspace/store/external_content.h"
#include "workspace/workspace.h"
#include "workspace/workspace_state.h"

enum {
    GIT_UMASK = 022
};

/* Takes the snapshot and checks it out. Sets *tags to the list of the user's tags. */
static bool check_out(Workspace *workspace, const Store *store, StatusProcess *status,
                      const WorkspaceOptions *options, char **tags, GError **error)
{
    Checkout *checkout = &workspace->checkout;
    Snapshot *snapshot = &workspace->snapshot;
    SnapshotRequest request = {store, options->is_minimal, options->warnings, tags};
    const char *excluded = repository_relative(store->repository, options->state_dir);
    if (!workspace->overlay && !checkout_claim_copy(checkout, store, error))
        return false;
    if (!(options->earlier ? snapshot_of_record(snapshot, &request, options->earlier, error)
          : options->ref   ? snapshot_of_ref(snapshot, &request, options->ref, error)
                           : snapshot_of_work_tree(snapshot, &request, status, excluded, error)) ||
        !(workspace->overlay ? checkout_claim_shared(checkout, store, snapshot, error)
                             : checkout_move(checkout, store, snapshot, error)))
        return false;
    g_autofree char *tree = checkout_tree_path(checkout);
    if (options->is_minimal || options->ref)
        external_content_warn_of_none(tree,
                                      options->is_minimal ? "a public run or a review"
                                                          : "a run that starts from a commit",
                                      options->warnings);
    return true;
}

static bool bring_includes(Workspace *workspace, const WorkspaceOptions *options,
                           const BareDir *target, GPtrArray *added, GError **error)
{
    if (!options->includes || !options->includes[0])
        return true;
    const IndexFile *checkout_index = workspace_kept_index(workspace, error);
    g_autoptr(GArray) folders = checkout_index ? folders_list(workspace, error) : NULL;
    Inclusion inclusion = {workspace->root, target, checkout_index, added};
    for (const char *const *name = options->includes; folders && *name; name++) {
        g_autofree char *path = include_resolve(workspace->root, options->dir, *name, error);
        if (!path || !(options->copies_includes
                           ? include_copy_path(&inclusion, path, error)
                           : folders_add(workspace, folders, path, FOLDER_INCLUDED, added, error)))
            return fail_prefix(error, "cannot include %s: ", *name);
    }
    return folders != NULL;
}

static bool write_notes(const Workspace *workspace, const Repository *repository,
                        const char *excludes, const GPtrArray *included, GError **error)
{
    g_autofree char *path = workspace_scratch_path(workspace, "notes");
    g_autofree char *name = repository_user_name(repository);
    g_autofree char *email = repository_user_email(repository);
    g_autofree char *author = g_strdup_printf("%s <%s>", name, email);
    g_autoptr(GString) list = workspace_join_paths(included);
    g_autofree char *given = snapshot_list_given(&workspace->snapshot);
    g_autofree char *checkout = g_strconcat(workspace->snapshot.checkout, "\n", NULL);
    AUTO_CLOSE int fd = bare_open(BARE_DIR(path), CAPTURE_NOTE_INCLUDED, error);
    return fd >= 0 && fd_write_all(fd, span_of_string(list), error) &&
           bare_write(BARE_DIR(path), CAPTURE_NOTE_EXCLUDES, excludes, error) &&
           bare_write(BARE_DIR(path), CAPTURE_NOTE_GIVEN, given, error) &&
           bare_write(BARE_DIR(path), CAPTURE_NOTE_CHECKOUT, checkout, error) &&
           bare_write(BARE_DIR(path), CAPTURE_NOTE_AUTHOR, author, error);
}

/* Adds what this run has beyond the checkout. */
static bool add_run_files(Workspace *workspace, const Repository *repository, const Tags *tags,
                          const WorkspaceOptions *options, GError **error)
{
    const Identity *owner = options->identity;
    BareDir top = {workspace->written_dir, owner->uid, owner->gid};
    g_autoptr(GPtrArray) included = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *user_rules = repository_excludes(repository, error);
    if (!user_rules ||
        !workspace_make_dir(workspace, workspace->cwd + strlen(workspace->root), error) ||
        !bring_includes(workspace, options, &top, included, error))
        return false;
    /* Python leaves these directories, and they are of no use elsewhere. They come first, so that
     * any rule of the user's overrides them. */
    g_autoptr(GString) rules = g_string_new("__pycache__/\n.venv/\n");
    g_string_append(rules, user_rules);
    for (char *const *pattern = options->excludes; pattern && *pattern; pattern++)
        g_string_append_printf(rules, "\n%s\n", *pattern);
    g_autofree char *excludes = g_strdup(rules->str);
    for (guint i = 0; i < included->len; i++)
        include_append_rule(rules, included->pdata[i]);

    g_autofree char *git_dir = g_build_filename(top.path, ".git", NULL);
    g_autofree char *index_path = checkout_index_path(&workspace->checkout);
    g_autofree char *work = workspace_scratch_path(workspace, "work");
    g_autofree char *store = workspace_store_inside(workspace);
    PrivateGit source = {repository, &workspace->snapshot, index_path, rules->str, tags,
                         store,      options->branch};
    return private_git_create(&(BareDir){git_dir, owner->uid, owner->gid}, &source, error) &&
           write_notes(workspace, repository, excludes, included, error) &&
           (!workspace->overlay || identity_make_dir(owner, work, error));
}

static char *find_store_dir(const char *cache_dir, const Repository *repository)
{
    g_autofree char *place = g_strdup_printf("%s %d", repository->common_dir, repository->sha256);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, place, -1);
    return g_strdup_printf("%s/repositories/%.16s", cache_dir, hash);
}

static bool build(Workspace *workspace, const WorkspaceOptions *options, GError **error)
{
    if (!repository_check_discovery(options->dir, error))
        return false;
    bool has_fixed_start = options->ref || options->earlier;
    g_autoptr(StatusProcess) status =
        has_fixed_start ? NULL : status_process_start(options->dir, options->scratch_dir, error);
    g_autoptr(Repository) repository =
        status || has_fixed_start ? repository_open(options->dir, error) : NULL;
    if (!repository)
        return false;
    if (g_str_equal(repository->root, "/") || !path_is_within(options->dir, repository->root))
        return fail(error,
                    "cannot run in %s: git says that the work tree is %s, which must contain that "
                    "directory and must not be /; check core.worktree and GIT_WORK_TREE",
                    options->dir, repository->root);
    if (g_str_equal(options->state_dir, repository->root))
        return fail(error, "Postern's state cannot be the work tree itself; set POSTERN_HOME to "
                           "another directory");
    if (options->earlier && g_strcmp0(options->earlier->path, repository->root) != 0)
        return fail(error,
                    "the run to be continued was on another repository; start a new run instead");
    repository->is_mirror = options->is_mirror;
    workspace->root = g_strdup(repository->root);
    workspace->user_git_dir = g_strdup(repository->common_dir);
    workspace->origin = g_strdup(repository->origin);

    g_autofree char *dir = find_store_dir(options->cache_dir, repository);
    Store store = {repository, dir, options->scratch_dir};
    g_autofree char *all_tags = NULL;
    g_auto(Tags) tags = {0};
    if (!check_out(workspace, &store, status, options, &all_tags, error) ||
        !tags_choose(&tags, all_tags, repository, workspace->snapshot.view, options->scratch_dir,
                     error))
        return false;
    workspace->tag_refs = g_strdup(tags.packed_refs);
    workspace_derive_paths(workspace);
    return add_run_files(workspace, repository, &tags, options, error) &&
           workspace_save(workspace, error);
}

Workspace *workspace_create(const WorkspaceOptions *options, GError **error)
{
    g_autoptr(Workspace) workspace = g_new0(Workspace, 1);
    workspace->scratch_dir = g_strdup(options->scratch_dir);
    workspace->cwd = g_strdup(options->dir);
    workspace->place = g_strdup(options->place);
    workspace->checkout.identity = *options->identity;
    workspace->overlay = identity_is_privileged(options->identity);

    /* A run under another user id must be able to read the objects. Other users cannot, because the
     * directories above have the mode 0700. */
    mode_t mask = umask(GIT_UMASK);
    bool built = build(workspace, options, error);
    umask(mask);
    if (built)
        return g_steal_pointer(&workspace);
    if (workspace->checkout.slot)
        workspace_release(workspace, NULL);
    return NULL;
}

Repository *workspace_take_snapshot(const char *root, const char *state_dir,
                                    const char *scratch_dir, Snapshot *snapshot, GError **error)
{
    g_autoptr(StatusProcess) status = status_process_start(root, scratch_dir, error);
    g_autoptr(Repository) repository = status ? repository_open(root, error) : NULL;
    if (!repository || (!g_str_equal(repository->root, root) &&
                        !fail(error, "%s is no longer the top of a git work tree", root)))
        return NULL;
    g_autofree char *cache_dir = g_build_filename(state_dir, "cache", NULL);
    g_autofree char *dir = find_store_dir(cache_dir, repository), *tags = NULL;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    SnapshotRequest request = {&(Store){repository, dir, scratch_dir}, true, warnings, &tags};
    mode_t mask = umask(GIT_UMASK);
    bool is_taken = snapshot_of_work_tree(snapshot, &request, status,
                                          repository_relative(repository, state_dir), error);
    umask(mask);
    return is_taken ? g_steal_pointer(&repository) : NULL;
}
