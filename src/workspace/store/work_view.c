#include "workspace/store/work_view.h"

#include "workspace/git/bare.h"
#include "workspace/git/view_info.h"
#include "workspace/store/external_content.h"
#include "workspace/store/file_cache.h"

#define BASE_MESSAGE "Uncommitted changes at the start of the run\n"
#define CHECKOUT_MESSAGE "The content of submodules and of files in Git LFS\n"

/* Each blob is a loose object, which the next view can link, and is stored at the disk's speed. */
#define LOOSE_BLOBS                                                             \
    "-c", "core.looseCompression=0", "-c", "core.bigFileThreshold=1024g", "-c", \
        "core.sharedRepository=0644", "-c", "core.ignoreStat=false"

typedef struct {
    const WorkViewRequest *request;
    FileCache *uncommitted_files;
    FileCache *external_files;
} Sources;

/* What a view is made of. */
typedef struct {
    Entries *base_edits;     /* to HEAD */
    Entries *checkout_edits; /* to the base */
    IndexEdits *unstaged;    /* to the base */
    GString *staged_ids;     /* blobs that only the user's repository has, one a line */
    char *view;              /* its path; NULL if the history's view is enough */
} Plan;

static void plan_clear(Plan *plan)
{
    g_tree_unref(plan->base_edits);
    g_tree_unref(plan->checkout_edits);
    g_tree_unref(plan->unstaged);
    g_string_free(plan->staged_ids, TRUE);
    g_free(plan->view);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, plan_clear)

static void plan_path(Plan *plan, const Sources *sources, const char *path, const StatusPath *state)
{
    const Entry *on_disk = entries_get(file_cache_entries(sources->uncommitted_files), path);
    IndexEdit staged = state->in_index;
    bool is_only_staged = staged.entry.mode && staged.entry.mode != MODE_SUBMODULE &&
                          !g_str_equal(staged.entry.id, state->in_head.id) &&
                          !g_str_equal(staged.entry.id, on_disk->id);
    if (is_only_staged && sources->request->is_minimal && staged.kind != INDEX_EDIT_INTENT)
        staged.entry = state->in_head;
    else if (is_only_staged)
        g_string_append_printf(plan->staged_ids, "%s\n", staged.entry.id);

    /* Outside a sparse checkout, a staged file is not on disk. */
    bool is_from_index = !state->is_from_work_tree || (state->is_as_staged && !on_disk->mode);
    const Entry *in_base = is_from_index ? &staged.entry : on_disk;
    if (!entry_equal(in_base, &state->in_head))
        entries_set(plan->base_edits, path, in_base);
    if (staged.kind != INDEX_EDIT_PLAIN || !entry_equal(&staged.entry, in_base))
        index_edits_set(plan->unstaged, path, staged.kind, &staged.entry);
}

static void hash_text(GChecksum *sum, const char *text)
{
    g_checksum_update(sum, (const guchar *)text, (gssize)strlen(text) + 1);
}

static void hash_entries(GChecksum *sum, Entries *entries)
{
    ENTRIES_FOREACH (node, entries) {
        const Entry *entry = g_tree_node_value(node);
        hash_text(sum, g_tree_node_key(node));
        hash_text(sum, entry->id);
        g_checksum_update(sum, (const guchar *)&entry->mode, sizeof entry->mode);
    }
    hash_text(sum, "");
}

static char *choose_view(const Plan *plan, const Sources *sources)
{
    const WorkViewRequest *request = sources->request;
    g_autofree char *unstaged = index_edits_format(plan->unstaged);
    if (request->status->head && !*unstaged && g_tree_nnodes(plan->base_edits) == 0 &&
        g_tree_nnodes(plan->checkout_edits) == 0)
        return NULL;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    hash_text(sum, request->history_view ?: "");
    hash_text(sum, unstaged);
    hash_entries(sum, plan->base_edits);
    hash_entries(sum, plan->checkout_edits);
    g_autofree char *boot = store_boot_name();
    g_autofree char *name = g_strdup_printf("work-%.40s-%s", g_checksum_get_string(sum), boot);
    return store_path(request->store, name);
}

static Plan make_plan(const Sources *sources)
{
    Plan plan = {entries_new(), entries_new(), index_edits_new(), g_string_new("")};
    ENTRIES_FOREACH (node, sources->request->status->paths)
        plan_path(&plan, sources, g_tree_node_key(node), g_tree_node_value(node));
    /* A submodule's own path is not a file, so its entry is empty, which deletes the gitlink. */
    entries_add_all(plan.checkout_edits, file_cache_entries(sources->external_files));
    plan.view = choose_view(&plan, sources);
    return plan;
}

/* `plain` is a git with none of the user's settings, which writes to the new view. */
static bool read_files(const Sources *sources, const ViewBuilder *builder, const Git *plain,
                       const char *objects_variable, GError **error)
{
    const Store *store = sources->request->store;
    const Repository *repository = store->repository;
    g_autofree char *index_path = g_build_filename(store->scratch_dir, "snapshot.index", NULL);
    g_autofree char *lfs_setting = status_lfs_setting(store->scratch_dir);
    /* The user's own git, so that their filters and line-ending settings apply. */
    Git user = {.cwd = repository->root,
                .git_dir = repository->git_dir,
                .env = GIT_ARGS(objects_variable, "GIT_ALLOW_PROTOCOL=none"),
                .as_user = true};
    WorkTree converted = {&user, GIT_ARGS(REPOSITORY_NO_HOOKS, LOOSE_BLOBS, "-c", lfs_setting),
                          index_path, repository->sha256};
    WorkTree verbatim = {plain, GIT_ARGS(LOOSE_BLOBS), index_path, repository->sha256};
    return file_cache_fill(sources->uncommitted_files, &converted, plain, builder->path, error) &&
           file_cache_fill(sources->external_files, &verbatim, plain, builder->path, error);
}

/* Returns `parent` itself if there are no edits. */
static char *commit(const Git *git, const char *parent, Entries *edits, const char *message,
                    GError **error)
{
    NewCommit new = {.parents = GIT_ARGS(parent),
                     .edits = edits,
                     .author = PRIVATE_COMMIT_IDENTITY,
                     .committer = PRIVATE_COMMIT_IDENTITY,
                     .message = span_of(message)};
    return parent && g_tree_nnodes(edits) == 0 ? g_strdup(parent)
                                               : entries_commit(git, &new, error);
}

static bool build(const Plan *plan, const Sources *sources, const ViewBuilder *builder,
                  const Git *plain, GError **error)
{
    const Store *store = sources->request->store;
    if (plan->staged_ids->len > 0 && !store_add_blobs(store, builder, plan->staged_ids->str, error))
        return false;
    g_autofree char *base =
        commit(plain, sources->request->status->head, plan->base_edits, BASE_MESSAGE, error);
    g_autofree char *checkout =
        base ? commit(plain, base, plan->checkout_edits, CHECKOUT_MESSAGE, error) : NULL;
    if (!checkout)
        return false;
    bool has_external = !g_str_equal(base, checkout);
    g_autoptr(Entries) in_base = entries_new();
    g_autoptr(Entries) in_checkout = entries_new();
    g_autofree char *submodules =
        has_external
            ? external_content_submodule_names(store->repository, sources->request->external)
            : NULL;
    NewViewInfo info = {base, checkout, in_base, in_checkout, plan->unstaged, submodules};
    return (!has_external || entries_diff(plain, base, checkout, in_base, in_checkout, error)) &&
           view_info_write(&info, builder->path, error) &&
           view_builder_finish(builder, plan->view, error);
}

/* Fills in `made`. If the plan has a view, that must exist by now. */
static bool describe_view(const WorkViewRequest *request, const Plan *plan, WorkView *made,
                          GError **error)
{
    const char *head = request->status->head;
    made->is_dirty = !head || g_tree_nnodes(plan->base_edits) > 0 || plan->staged_ids->len > 0;
    made->view = g_strdup(plan->view ?: request->history_view);
    if (!plan->view) {
        made->base = g_strdup(head);
        made->checkout = g_strdup(head);
        return true;
    }
    return bare_read(plan->view, VIEW_BASE, &made->base, error) &&
           bare_read(plan->view, VIEW_CHECKOUT, &made->checkout, error) &&
           ((made->base && made->checkout) ||
            fail(error, "the cache directory %s is damaged; remove it and try again", plan->view));
}

static bool read_and_build(const Sources *sources, WorkView *made, GError **error)
{
    const Store *store = sources->request->store;
    g_autofree char *git_dir = g_build_filename(store->scratch_dir, "snapshot.git", NULL);
    g_autoptr(ViewBuilder) builder = view_builder_new(store, sources->request->history_view, error);
    if (!builder ||
        !bare_create(BARE_DIR(git_dir), &(BareSpec){.sha256 = store->repository->sha256}, error) ||
        !bare_write(BARE_DIR(git_dir), "info/attributes",
                    "* -text -eol -ident -filter !working-tree-encoding\n", error))
        return false;
    g_autofree char *objects_variable = g_strconcat("GIT_OBJECT_DIRECTORY=", builder->path, NULL);
    Git plain = {
        .cwd = store->repository->root, .git_dir = git_dir, .env = GIT_ARGS(objects_variable)};
    if (!read_files(sources, builder, &plain, objects_variable, error))
        return false;
    g_auto(Plan) plan = make_plan(sources);
    if ((plan.view && !store_touch(plan.view) && !build(&plan, sources, builder, &plain, error)) ||
        !describe_view(sources->request, &plan, made, error))
        return false;
    file_cache_save(sources->uncommitted_files, made->view);
    file_cache_save(sources->external_files, made->view);
    return true;
}

bool work_view_make(const WorkViewRequest *request, WorkView *made, GError **error)
{
    g_autoptr(Entries) to_read = entries_new();
    ENTRIES_FOREACH (node, request->status->paths) {
        const StatusPath *state = g_tree_node_value(node);
        if (state->is_from_work_tree)
            entries_set(to_read, g_tree_node_key(node),
                        state->in_head.mode == MODE_SUBMODULE ? &(Entry){0} : &state->in_head);
    }
    g_autoptr(FileCache) uncommitted_files =
        file_cache_open(request->store, FILES_CONVERTED, to_read, error);
    g_autoptr(FileCache) external_files =
        uncommitted_files
            ? file_cache_open(request->store, FILES_VERBATIM, request->external, error)
            : NULL;
    if (!external_files)
        return false;
    Sources sources = {request, uncommitted_files, external_files};
    if (file_cache_is_complete(uncommitted_files) && file_cache_is_complete(external_files)) {
        g_auto(Plan) plan = make_plan(&sources);
        if (!plan.view || store_touch(plan.view))
            return describe_view(request, &plan, made, error);
    }
    return read_and_build(&sources, made, error);
}
