/* A workspace in the run's scratch directory:
 *
 *   workspace.json   written last and removed first: while it is there, the rest is whole
 *   notes/           what capture needs to know from before the run
 *   upper/, work/    the overlay's, if there is one
 *   ticket/          keeps the claim on the checkout alive */
#include "workspace/workspace.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"
#include "workspace/capture.h"
#include "workspace/checkout.h"
#include "workspace/git/view_info.h"
#include "workspace/include.h"
#include "workspace/location.h"
#include "workspace/pool.h"
#include "workspace/touched_paths.h"
#include "workspace/workspace_state.h"

#include <fcntl.h>

#define STATE_FILE "workspace.json"

enum {
    STATE_BYTES_MAX = 1024 * 1024,
};

static const struct {
    const char *key;
    size_t offset;
    bool optional;
} saved_fields[] = {
    {"root", offsetof(Workspace, root)},
    {"cwd", offsetof(Workspace, cwd)},
    {"place", offsetof(Workspace, place), true},
    {"head", offsetof(Workspace, snapshot.head), true},
    {"branch", offsetof(Workspace, snapshot.branch), true},
    {"base", offsetof(Workspace, snapshot.base)},
    {"checkout", offsetof(Workspace, snapshot.checkout), true},
    {"view", offsetof(Workspace, snapshot.view)},
    {"git_dir", offsetof(Workspace, user_git_dir), true},
    {"origin", offsetof(Workspace, origin), true},
    {"slot", offsetof(Workspace, checkout.slot)},
    {"label", offsetof(Workspace, checkout.label)},
};

char *workspace_scratch_path(const Workspace *workspace, const char *name)
{
    return g_build_filename(workspace->scratch_dir, name, NULL);
}

char *workspace_store_inside(const Workspace *workspace)
{
    return g_strconcat(STORE_INSIDE, workspace->place ? "-" : NULL,
                       workspace->place ? strrchr(workspace->place, '/') + 1 : NULL, NULL);
}

bool workspace_save(const Workspace *workspace, GError **error)
{
    g_autoptr(json_t) state =
        json_pack("{sb sO}", "overlay", workspace->overlay, "refs", workspace->snapshot.refs);
    for (size_t i = 0; i < G_N_ELEMENTS(saved_fields); i++) {
        const char *value = G_STRUCT_MEMBER(char *, workspace, saved_fields[i].offset);
        if (value && json_object_set_new(state, saved_fields[i].key, json_string(value)) < 0)
            return fail(error, "%s is not UTF-8, which a run's record needs; rename it", value);
    }
    g_autofree char *text = json_print(state, false),
                    *path = workspace_scratch_path(workspace, STATE_FILE);
    return file_replace(path, span_of(text), false, error);
}

static bool load(Workspace *workspace, GError **error)
{
    g_autofree char *path = workspace_scratch_path(workspace, STATE_FILE);
    g_autoptr(GString) text = file_read(AT_FDCWD, path, STATE_BYTES_MAX, error);
    g_autoptr(json_t) state = text ? json_parse(span_of_string(text), error) : NULL;
    if (!state)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(saved_fields); i++) {
        const char *value = json_get_string(state, saved_fields[i].key);
        if (!value && !saved_fields[i].optional)
            return fail(error, "%s lacks \"%s\"", path, saved_fields[i].key);
        G_STRUCT_MEMBER(char *, workspace, saved_fields[i].offset) = g_strdup(value);
    }
    workspace->overlay = json_is_true(json_object_get(state, "overlay"));
    workspace->snapshot.refs = refs_from_json(json_object_get(state, "refs"));
    workspace->snapshot.checkout =
        workspace->snapshot.checkout ?: g_strdup(workspace->snapshot.base);
    workspace->checkout.sha256 = strlen(workspace->snapshot.base) == ID_TEXT_SIZE - 1;
    return true;
}

void workspace_derive_paths(Workspace *workspace)
{
    workspace->written_dir = workspace->overlay ? workspace_scratch_path(workspace, "upper")
                                                : checkout_tree_path(&workspace->checkout);
    g_autofree char *shallow = g_build_filename(workspace->snapshot.view, "shallow", NULL);
    if (access(shallow, F_OK) == 0)
        workspace->shallow_file = g_steal_pointer(&shallow);
}

GString *workspace_join_paths(const GPtrArray *paths)
{
    GString *list = g_string_new("");
    for (guint i = 0; i < paths->len; i++)
        g_string_append_len(list, paths->pdata[i], (gssize)strlen(paths->pdata[i]) + 1);
    return list;
}

bool workspace_make_dir(const Workspace *workspace, const char *relative, GError **error)
{
    const Identity *owner = &workspace->checkout.identity;
    g_autofree char *tree = checkout_tree_path(&workspace->checkout);
    g_autoptr(GString) path = g_string_new(tree);
    Span rest = span_of(relative), part;
    for (struct stat status; span_take(&rest, '/', &part);) {
        g_string_append_printf(path, "/%.*s", (int)part.len, part.data);
        if (lstat(path->str, &status) == 0 && !S_ISDIR(status.st_mode))
            return fail(error, "%s/%s is not a directory in the commit", workspace->root,
                        relative + (relative[0] == '/'));
    }
    return bare_make_dir(&(BareDir){workspace->written_dir, owner->uid, owner->gid}, relative,
                         error);
}

Workspace *workspace_reopen(const char *scratch_dir, const Identity *identity, GError **error)
{
    g_autoptr(Workspace) workspace = g_new0(Workspace, 1);
    workspace->scratch_dir = g_strdup(scratch_dir);
    workspace->checkout.identity = *identity;
    if (!load(workspace, error))
        return NULL;
    workspace_derive_paths(workspace);
    return g_steal_pointer(&workspace);
}

void workspace_free(Workspace *workspace)
{
    g_clear_pointer(&workspace->manifest, index_file_free);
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
    g_free(workspace);
}

bool workspace_survey(Workspace *workspace, GError **error)
{
    if (!workspace->manifest)
        workspace->manifest = checkout_read_manifest(&workspace->checkout, error);
    if (workspace->manifest && !workspace->touched) {
        g_autofree char *tree = checkout_tree_path(&workspace->checkout);
        workspace->touched =
            workspace->overlay
                ? survey_upper(workspace->written_dir, workspace->manifest, error)
                : survey_copy(tree, workspace->manifest, &workspace->top_spoiled, error);
    }
    return workspace->touched != NULL;
}

bool workspace_release(Workspace *workspace, GError **error)
{
    g_autofree char *state = workspace_scratch_path(workspace, STATE_FILE);
    const Checkout *checkout = &workspace->checkout;
    if (!tree_remove(AT_FDCWD, state, error))
        return false;
    bool fit = workspace->overlay ||
               (checkout->label && workspace_survey(workspace, NULL) && !workspace->top_spoiled &&
                checkout_repair(checkout, workspace->manifest, workspace->touched, NULL));
    return (fit || checkout_discard(checkout, error)) &&
           pool_release(checkout->slot, workspace->scratch_dir, error);
}

const char *workspace_root(const Workspace *workspace)
{
    return workspace->root;
}

const char *workspace_place(const Workspace *workspace)
{
    return workspace->place ?: workspace->root;
}

char *workspace_cwd(const Workspace *workspace)
{
    return g_strconcat(workspace_place(workspace), workspace->cwd + strlen(workspace->root), NULL);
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

IndexFile *workspace_read_manifest(const Workspace *workspace, GError **error)
{
    return checkout_read_manifest(&workspace->checkout, error);
}

IndexFile *workspace_read_base_index(const Workspace *workspace, GError **error)
{
    g_autoptr(IndexFile) manifest = workspace_read_manifest(workspace, error);
    if (!manifest || g_str_equal(workspace->snapshot.base, workspace->snapshot.checkout))
        return g_steal_pointer(&manifest);
    g_auto(ViewNotes) notes = {0};
    if (!view_notes_read(&notes, workspace->snapshot.view, error))
        return NULL;
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(index_edits_apply(notes.to_base, manifest));
    return index_file_parse(bytes, manifest->sha256, error);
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

void workspace_add_tree(const Workspace *workspace, MountPlan *plan, const char *target,
                        MountKind kind)
{
    g_autofree char *tree = checkout_tree_path(&workspace->checkout);
    g_autofree char *work = workspace_scratch_path(workspace, "work");
    if (workspace->overlay)
        mount_plan_add_overlay(plan, target, tree, workspace->written_dir,
                               kind == MOUNT_WRITABLE ? work : NULL);
    else
        mount_plan_add(plan, kind, target, tree);
}

void workspace_add_mounts(const Workspace *workspace, MountPlan *plan, bool writable)
{
    g_autofree char *store = workspace_store_inside(workspace);
    workspace_add_tree(workspace, plan, workspace_place(workspace),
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

bool workspace_withhold(const Workspace *workspace, char *const *paths, GError **error)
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

json_t *workspace_describe(const Workspace *workspace)
{
    const Snapshot *snapshot = &workspace->snapshot;
    g_autofree char *identity = location_identity(workspace->root);
    return json_pack("{ss ss? ss? ss ss sO sb ss ss ss*}", "path", workspace->root, "head",
                     snapshot->head, "branch", snapshot->branch, "base", snapshot->base, "checkout",
                     snapshot->checkout, "refs", snapshot->refs, "dirty", snapshot->is_dirty,
                     "store", snapshot->view, "mode", workspace->overlay ? "overlay" : "copy",
                     "identity", identity);
}
