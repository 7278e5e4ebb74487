#include "workspace/store/work_view.h"

#include "workspace/git/bare.h"
#include "workspace/git/view_info.h"
#include "workspace/store/external_content.h"
#include "workspace/store/file_cache.h"

/* A fixed time, so that a commit's id depends on its content alone. */
#define SNAPSHOT_IDENTITY "Postern <postern@localhost> 946684800 +0000"
#define BASE_MESSAGE "Uncommitted changes at the start of the run\n"
#define CHECKOUT_MESSAGE "The content of submodules and of files in Git LFS\n"

/* Each blob is a loose object, which the next view can link, and is stored at the disk's speed. */
#define LOOSE_BLOBS                                                             \
    "-c", "core.looseCompression=0", "-c", "core.bigFileThreshold=1024g", "-c", \
        "core.sharedRepository=0644", "-c", "core.ignoreStat=false"

typedef struct {
    Snapshot *snapshot;
    const SnapshotRequest *request;
    const Status *status;
    Entries *supplied;
    FileCache *uncommitted_files;
    FileCache *supplied_files;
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
    bool is_from_index = !state->is_read || (state->is_as_staged && !on_disk->mode);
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
    const Snapshot *snapshot = sources->snapshot;
    g_autofree char *unstaged = index_edits_format(plan->unstaged);
    if (snapshot->head && !*unstaged && g_tree_nnodes(plan->base_edits) == 0 &&
        g_tree_nnodes(plan->checkout_edits) == 0)
        return NULL;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    hash_text(sum, snapshot->view ?: "");
    hash_text(sum, unstaged);
    hash_entries(sum, plan->base_edits);
    hash_entries(sum, plan->checkout_edits);
    g_autofree char *boot = store_boot_name();
    g_autofree char *name = g_strdup_printf("work-%.40s-%s", g_checksum_get_string(sum), boot);
    return store_path(sources->request->store, name);
}

static Plan make_plan(const Sources *sources)
{
    Plan plan = {entries_new(), entries_new(), index_edits_new(), g_string_new("")};
    ENTRIES_FOREACH (node, sources->status->paths)
        plan_path(&plan, sources, g_tree_node_key(node), g_tree_node_value(node));
    /* A submodule's own path is not a file, so its entry is empty, which deletes the gitlink. */
    entries_add_all(plan.checkout_edits, file_cache_entries(sources->supplied_files));
    plan.view = choose_view(&plan, sources);
    return plan;
}

/* `plain` is a git with none of the user's settings, which writes to the draft. */
static bool read_files(const Sources *sources, const StoreDraft *draft, const Git *plain,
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
    return file_cache_fill(sources->uncommitted_files, &converted, plain, draft->path, error) &&
           file_cache_fill(sources->supplied_files, &verbatim, plain, draft->path, error);
}

/* Returns `parent` itself if there are no edits. */
static char *commit(const Git *git, const char *parent, Entries *edits, const char *message,
                    GError **error)
{
    NewCommit new = {.parents = GIT_ARGS(parent),
                     .edits = edits,
                     .author = SNAPSHOT_IDENTITY,
                     .committer = SNAPSHOT_IDENTITY,
                     .message = span_of(message)};
    return parent && g_tree_nnodes(edits) == 0 ? g_strdup(parent)
                                               : entries_commit(git, &new, error);
}

static bool build(const Plan *plan, const Sources *sources, const StoreDraft *draft,
                  const Git *plain, GError **error)
{
    const Store *store = sources->request->store;
    if (plan->staged_ids->len > 0 && !store_add_blobs(store, draft, plan->staged_ids->str, error))
        return false;
    g_autofree char *base =
        commit(plain, sources->snapshot->head, plan->base_edits, BASE_MESSAGE, error);
    g_autofree char *checkout =
        base ? commit(plain, base, plan->checkout_edits, CHECKOUT_MESSAGE, error) : NULL;
    if (!checkout)
        return false;
    bool has_supplied = !g_str_equal(base, checkout);
    g_autoptr(Entries) in_base = entries_new();
    g_autoptr(Entries) in_checkout = entries_new();
    g_autofree char *submodules =
        has_supplied ? supplied_submodule_names(store->repository, sources->supplied) : NULL;
    NewViewNotes notes = {base, checkout, in_base, in_checkout, plan->unstaged, submodules};
    return (!has_supplied || entries_diff(plain, base, checkout, in_base, in_checkout, error)) &&
           view_notes_write(&notes, draft->path, error) &&
           store_draft_keep(draft, plan->view, error);
}

/* The plan's view, if it has one, exists. */
static bool adopt(Snapshot *snapshot, const Plan *plan, GError **error)
{
    const char *view = plan->view;
    snapshot->is_dirty =
        !snapshot->head || g_tree_nnodes(plan->base_edits) > 0 || plan->staged_ids->len > 0;
    if (!view) {
        snapshot->base = g_strdup(snapshot->head);
        snapshot->checkout = g_strdup(snapshot->head);
        return true;
    }
    g_free(snapshot->view);
    snapshot->view = g_strdup(view);
    return bare_read(view, VIEW_BASE, &snapshot->base, error) &&
           bare_read(view, VIEW_CHECKOUT, &snapshot->checkout, error) &&
           ((snapshot->base && snapshot->checkout) ||
            fail(error, "%s is damaged; remove it", view));
}

static bool read_and_build(const Sources *sources, GError **error)
{
    Snapshot *snapshot = sources->snapshot;
    const Store *store = sources->request->store;
    g_autofree char *git_dir = g_build_filename(store->scratch_dir, "snapshot.git", NULL);
    g_autoptr(StoreDraft) draft = store_draft_new(store, snapshot->view, error);
    if (!draft ||
        !bare_create(BARE_DIR(git_dir), &(BareSpec){.sha256 = store->repository->sha256}, error) ||
        !bare_write(BARE_DIR(git_dir), "info/attributes",
                    "* -text -eol -ident -filter !working-tree-encoding\n", error))
        return false;
    g_autofree char *objects_variable = g_strconcat("GIT_OBJECT_DIRECTORY=", draft->path, NULL);
    Git plain = {
        .cwd = store->repository->root, .git_dir = git_dir, .env = GIT_ARGS(objects_variable)};
    if (!read_files(sources, draft, &plain, objects_variable, error))
        return false;
    g_auto(Plan) plan = make_plan(sources);
    if ((plan.view && !store_touch(plan.view) && !build(&plan, sources, draft, &plain, error)) ||
        !adopt(snapshot, &plan, error))
        return false;
    file_cache_save(sources->uncommitted_files, snapshot->view);
    file_cache_save(sources->supplied_files, snapshot->view);
    return true;
}

bool work_view_add(Snapshot *snapshot, const SnapshotRequest *request, const Status *status,
                   Entries *supplied, GError **error)
{
    g_autoptr(Entries) to_read = entries_new();
    ENTRIES_FOREACH (node, status->paths) {
        const StatusPath *state = g_tree_node_value(node);
        if (state->is_read)
            entries_set(to_read, g_tree_node_key(node),
                        state->in_head.mode == MODE_SUBMODULE ? &(Entry){0} : &state->in_head);
    }
    g_autoptr(FileCache) uncommitted_files =
        file_cache_open(request->store, FILES_CONVERTED, to_read, error);
    g_autoptr(FileCache) supplied_files =
        uncommitted_files ? file_cache_open(request->store, FILES_VERBATIM, supplied, error) : NULL;
    if (!supplied_files)
        return false;
    Sources sources = {snapshot, request, status, supplied, uncommitted_files, supplied_files};
    if (file_cache_is_complete(uncommitted_files) && file_cache_is_complete(supplied_files)) {
        g_auto(Plan) plan = make_plan(&sources);
        if (!plan.view || store_touch(plan.view))
            return adopt(snapshot, &plan, error);
    }
    return read_and_build(&sources, error);
}
