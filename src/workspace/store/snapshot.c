#include "workspace/store/snapshot.h"

#include "workspace/git/bare.h"
#include "workspace/store/external_content.h"
#include "workspace/store/work_view.h"

static void list_refs(Snapshot *snapshot, const SnapshotRequest *request, const char *branch)
{
    g_auto(RefList) list = {0};
    refs_list(&list, request->store->repository, branch);
    snapshot->refs = request->is_minimal ? json_object() : json_incref(list.given);
    *request->tags = g_steal_pointer(&list.tags);
}

/* Starts from `commit`, which is NULL before the first commit, and adds the refs' history. */
static bool start_from(Snapshot *snapshot, const SnapshotRequest *request, const char *commit,
                       GError **error)
{
    if (commit && !(snapshot->view = store_view(request->store, commit, error)))
        return false;
    /* The branch may have moved since the refs were listed. */
    g_autofree char *own = g_strconcat(REFS_HEADS, snapshot->branch, NULL);
    if (snapshot->head && json_object_get(snapshot->refs, own))
        json_object_set_new(snapshot->refs, own, json_string(snapshot->head));

    g_auto(GStrv) tips = refs_other_tips(snapshot->refs, snapshot->head);
    if (!*tips)
        return true;
    g_autoptr(GError) cause = NULL;
    char *view = store_view_with(request->store, commit, snapshot->view, tips, &cause);
    if (view) {
        g_free(snapshot->view);
        snapshot->view = view;
    } else {
        json_object_clear(snapshot->refs);
        g_ptr_array_add(request->warnings,
                        g_strdup_printf("the run has no default branch or upstream, because their "
                                        "history cannot be copied: %s",
                                        cause->message));
    }
    return true;
}

static void warn_of_unmerged(const GPtrArray *paths, GPtrArray *warnings)
{
    if (paths->len == 0)
        return;
    g_autofree char *names = external_content_name_paths(paths);
    g_ptr_array_add(warnings, g_strdup_printf("no merge is in progress in the run, so it sees "
                                              "unmerged files as unstaged edits: %s",
                                              names));
}

bool snapshot_of_work_tree(Snapshot *snapshot, const SnapshotRequest *request,
                           StatusProcess *process, const char *excluded, GError **error)
{
    /* The refs and the external content are listed while `git status` is still running. */
    const Repository *repository = request->store->repository;
    g_autofree char *current = repository_symbolic_ref(repository, "HEAD");
    bool is_on_branch = current && g_str_has_prefix(current, REFS_HEADS);
    list_refs(snapshot, request, is_on_branch ? current + strlen(REFS_HEADS) : NULL);
    g_autoptr(Entries) external =
        request->is_minimal ? entries_new()
                            : external_content_list(repository, excluded, request->warnings, error);
    g_auto(Status) status = {0};
    if (!external || !status_process_finish(process, repository, excluded, &status, error))
        return false;

    warn_of_unmerged(status.unmerged, request->warnings);
    snapshot->head = g_strdup(status.head);
    snapshot->branch = g_strdup(status.branch);
    if (!start_from(snapshot, request, snapshot->head, error))
        return false;
    g_autofree char *history_view = snapshot->view;
    WorkViewRequest work = {request->store, &status, external, history_view, request->is_minimal};
    WorkView made = {0};
    bool is_made = work_view_make(&work, &made, error);
    snapshot->base = made.base;
    snapshot->checkout = made.checkout;
    snapshot->view = made.view;
    snapshot->is_dirty = made.is_dirty;
    return is_made || fail_prefix(error, "cannot copy your uncommitted changes for the run: ");
}

bool snapshot_of_ref(Snapshot *snapshot, const SnapshotRequest *request, const char *ref,
                     GError **error)
{
    const char *root = request->store->repository->root;
    Git git = repository_git(root);
    g_autofree char *id =
        git_line(&git, GIT_ARGS("rev-parse", "--verify", "--end-of-options", ref), NULL);
    if (id && git_is_object_id(span_of(id))) {
        g_autofree char *peeled = g_strconcat(id, "^{commit}", NULL);
        snapshot->head = git_line(&git, GIT_ARGS("rev-parse", "--verify", peeled), NULL);
    }
    if (!snapshot->head)
        return fail(error, "%s is not a commit in %s", ref, root);
    g_autofree char *name = git_line(
        &git, GIT_ARGS("rev-parse", "--symbolic-full-name", "--verify", "--end-of-options", ref),
        NULL);
    if (name && g_str_has_prefix(name, REFS_HEADS))
        snapshot->branch = g_strdup(name + strlen(REFS_HEADS));
    snapshot->base = g_strdup(snapshot->head);
    snapshot->checkout = g_strdup(snapshot->head);
    list_refs(snapshot, request, snapshot->branch);
    return start_from(snapshot, request, snapshot->head, error);
}

/* The earlier run's view may hold more than a minimal run is given. This takes the base's history
 * out of it. */
static char *narrow_view(const Store *store, const char *view, const char *base, GError **error)
{
    g_autofree char *shallow = NULL;
    if (!bare_read(view, "shallow", &shallow, error))
        return NULL;
    Repository source = *store->repository;
    source.objects_dir = (char *)view;
    source.shallow = shallow;
    return store_view(&(Store){&source, store->dir, store->scratch_dir}, base, error);
}

bool snapshot_of_record(Snapshot *snapshot, const SnapshotRequest *request,
                        const RunRepository *repository, GError **error)
{
    const char *base = repository->base ?: "";
    const char *view = repository->store;
    const char *checkout = repository->checkout ?: base;
    /* The run gets the user's current tags, but the earlier run's refs. */
    list_refs(snapshot, request, NULL);
    json_decref(snapshot->refs);
    *snapshot = (Snapshot){
        .head = g_strdup(repository->head),
        .branch = g_strdup(repository->branch),
        .base = g_strdup(base),
        .checkout = g_strdup(view && !request->is_minimal ? checkout : base),
        .is_dirty = repository->dirty,
        .refs = refs_from_json(request->is_minimal ? NULL : repository->refs),
    };
    if (!view)
        return start_from(snapshot, request, base, error);
    snapshot->view =
        request->is_minimal ? narrow_view(request->store, view, base, error) : g_strdup(view);
    return snapshot->view != NULL;
}

char *snapshot_list_given(const Snapshot *snapshot)
{
    GString *list = g_string_new("");
    if (snapshot->head)
        g_string_append_printf(list, "%s\n", snapshot->head);
    g_auto(GStrv) tips = refs_other_tips(snapshot->refs, snapshot->head);
    for (char **tip = tips; *tip; tip++)
        g_string_append_printf(list, "%s\n", *tip);
    return g_string_free(list, FALSE);
}

void snapshot_clear(Snapshot *snapshot)
{
    g_free(snapshot->head);
    g_free(snapshot->branch);
    g_free(snapshot->base);
    g_free(snapshot->checkout);
    json_decref(snapshot->refs);
    g_free(snapshot->view);
    *snapshot = (Snapshot){0};
}
