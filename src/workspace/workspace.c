/* The functions of workspace.h that need no sandbox. A workspace is made in workspace_create.c, and
 * captured or restored in workspace_jobs.c. */
#include "workspace/workspace.h"

#include "base/fd.h"
#include "base/tree.h"
#include "workspace/capture.h"
#include "workspace/checkout.h"
#include "workspace/git/view_info.h"
#include "workspace/include.h"
#include "workspace/location.h"
#include "workspace/pool.h"
#include "workspace/workspace_state.h"

#include <fcntl.h>

bool workspace_make_dir(const Workspace *workspace, const char *relative, GError **error)
{
    const Identity *owner = &workspace->checkout.identity;
    g_autofree char *tree = checkout_tree_path(&workspace->checkout);
    g_autoptr(GString) path = g_string_new(tree);
    Span rest = span_of(relative), part;
    for (struct stat status; span_take(&rest, '/', &part);) {
        g_string_append_printf(path, "/%.*s", (int)part.len, part.data);
        if (lstat(path->str, &status) == 0 && !S_ISDIR(status.st_mode))
            return fail(error,
                        "the run needs the directory %s/%s, but the commit that it starts from has "
                        "a file or a symlink on that path",
                        workspace->root, relative + (relative[0] == '/'));
    }
    return bare_make_dir(&(BareDir){workspace->written_dir, owner->uid, owner->gid}, relative,
                         error);
}

Workspace *workspace_reopen(const char *scratch_dir, const Identity *identity, GError **error)
{
    g_autoptr(Workspace) workspace = g_new0(Workspace, 1);
    workspace->scratch_dir = g_strdup(scratch_dir);
    workspace->checkout.identity = *identity;
    if (!workspace_load(workspace, error))
        return NULL;
    workspace_derive_paths(workspace);
    return g_steal_pointer(&workspace);
}

void workspace_free(Workspace *workspace)
{
    g_clear_pointer(&workspace->checkout_index, index_file_free);
    g_clear_pointer(&workspace->touched, g_ptr_array_unref);
    snapshot_clear(&workspace->snapshot);
    checkout_clear(&workspace->checkout);
    g_free(workspace->scratch_dir);
    g_free(workspace->root);
    g_free(workspace->cwd);
    g_free(workspace->place);
    g_free(workspace->written_dir);
    g_free(workspace->shallow_file);
    g_free(workspace->user_git_dir);
    g_free(workspace->origin);
    g_free(workspace->tag_refs);
    g_free(workspace);
}

bool workspace_release(Workspace *workspace, GError **error)
{
    g_autofree char *state = workspace_scratch_path(workspace, WORKSPACE_STATE_FILE);
    const Checkout *checkout = &workspace->checkout;
    if (!tree_remove(AT_FDCWD, state, error))
        return false;
    bool fit =
        workspace->overlay ||
        (checkout->label && workspace_find_touched(workspace, NULL) && !workspace->top_changed &&
         checkout_repair(checkout, workspace->checkout_index, workspace->touched, NULL));
    return (fit || checkout_discard(checkout, error)) &&
           pool_release(checkout->slot, workspace->scratch_dir, error);
}

const char *workspace_root(const Workspace *workspace)
{
    return workspace->root;
}

const char *workspace_root_in_sandbox(const Workspace *workspace)
{
    return workspace->place ?: workspace->root;
}

char *workspace_cwd(const Workspace *workspace)
{
    return g_strconcat(workspace_root_in_sandbox(workspace),
                       workspace->cwd + strlen(workspace->root), NULL);
}

const char *workspace_base(const Workspace *workspace)
{
    return workspace->snapshot.base;
}

const char *workspace_checkout_commit(const Workspace *workspace)
{
    return workspace->snapshot.checkout;
}

const char *workspace_user_git_dir(const Workspace *workspace)
{
    return workspace->user_git_dir;
}

const char *workspace_origin(const Workspace *workspace)
{
    return workspace->origin;
}

const Checkout *workspace_checkout(const Workspace *workspace)
{
    return &workspace->checkout;
}

IndexFile *workspace_read_index(const Workspace *workspace, GError **error)
{
    return checkout_read_index(&workspace->checkout, error);
}

IndexFile *workspace_read_base_index(const Workspace *workspace, GError **error)
{
    g_autoptr(IndexFile) checkout_index = workspace_read_index(workspace, error);
    if (!checkout_index || g_str_equal(workspace->snapshot.base, workspace->snapshot.checkout))
        return g_steal_pointer(&checkout_index);
    g_auto(ViewInfo) info = {0};
    if (!view_info_read(&info, workspace->snapshot.view, error))
        return NULL;
    g_autoptr(GBytes) bytes =
        g_string_free_to_bytes(index_edits_apply(info.to_base, checkout_index));
    return index_file_parse(bytes, checkout_index->sha256, error);
}

char *workspace_base_git_dir(const Workspace *workspace, GError **error)
{
    g_autofree char *path = workspace_scratch_path(workspace, "base.git");
    BareSpec spec = {.sha256 = workspace->checkout.sha256,
                     .borrow = GIT_ARGS(workspace->snapshot.view)};
    return bare_create(BARE_DIR(path), &spec, error) ? g_steal_pointer(&path) : NULL;
}

const char *workspace_objects_dir(const Workspace *workspace)
{
    return workspace->snapshot.view;
}

const char *workspace_shallow_file(const Workspace *workspace)
{
    return workspace->shallow_file;
}

const char *workspace_written_dir(const Workspace *workspace)
{
    return workspace->written_dir;
}

void workspace_add_mounts(const Workspace *workspace, MountPlan *plan, bool writable)
{
    g_autofree char *store = workspace_store_inside(workspace);
    workspace_add_tree(workspace, plan, workspace_root_in_sandbox(workspace),
                       writable ? MOUNT_WRITABLE : MOUNT_READ_ONLY);
    mount_plan_add(plan, MOUNT_READ_ONLY, store, workspace->snapshot.view);
}

static bool append_to(const char *dir, const char *name, const GString *bytes, GError **error)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
    return (fd >= 0 || fail_errno(error, "cannot write %s", path)) &&
           fd_write_all(fd, span_of_string(bytes), error);
}

bool workspace_exclude_paths(const Workspace *workspace, char *const *paths, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL), rules = g_string_new("\n");
    for (; *paths; paths++) {
        g_string_append_len(list, *paths, (gssize)strlen(*paths) + 1);
        include_append_rule(rules, *paths);
    }
    return list->len == 0 ||
           (append_to(workspace->scratch_dir, "notes/" CAPTURE_NOTE_INCLUDED, list, error) &&
            append_to(workspace->written_dir, ".git/info/exclude", rules, error));
}

bool workspace_relax_stat(const Workspace *workspace, GError **error)
{
    g_autoptr(GString) config = g_string_new("[core]\n\tcheckStat = minimal\n");
    return append_to(workspace->written_dir, ".git/config", config, error);
}

void workspace_describe(const Workspace *workspace, RunRepository *repository)
{
    const Snapshot *snapshot = &workspace->snapshot;
    repository->path = g_strdup(workspace->root);
    repository->identity = location_identity(workspace->root);
    repository->head = g_strdup(snapshot->head);
    repository->branch = g_strdup(snapshot->branch);
    repository->base = g_strdup(snapshot->base);
    repository->checkout = g_strdup(snapshot->checkout);
    repository->refs = json_incref(snapshot->refs);
    repository->dirty = snapshot->is_dirty;
    repository->store = g_strdup(snapshot->view);
    repository->mode = g_strdup(workspace->overlay ? "overlay" : "copy");
}
