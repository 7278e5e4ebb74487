#include "workspace/workspace_state.h"

#include "base/file.h"
#include "workspace/touched_paths.h"

#include <fcntl.h>
#include <unistd.h>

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
            return fail(error,
                        "the name %s is not UTF-8, so Postern cannot record it; rename that "
                        "directory or branch",
                        value);
    }
    g_autofree char *text = json_print(state, false),
                    *path = workspace_scratch_path(workspace, WORKSPACE_STATE_FILE);
    return file_replace(path, span_of(text), false, error);
}

bool workspace_load(Workspace *workspace, GError **error)
{
    g_autofree char *path = workspace_scratch_path(workspace, WORKSPACE_STATE_FILE);
    g_autoptr(GString) text = file_read(AT_FDCWD, path, STATE_BYTES_MAX, error);
    g_autoptr(json_t) state = text ? json_parse(span_of_string(text), error) : NULL;
    if (!state)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(saved_fields); i++) {
        const char *value = json_get_string(state, saved_fields[i].key);
        if (!value && !saved_fields[i].optional)
            return fail(error, "%s is damaged: it lacks \"%s\"", path, saved_fields[i].key);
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

const IndexFile *workspace_kept_index(Workspace *workspace, GError **error)
{
    if (!workspace->checkout_index)
        workspace->checkout_index = checkout_read_index(&workspace->checkout, error);
    return workspace->checkout_index;
}

bool workspace_find_touched(Workspace *workspace, GError **error)
{
    if (workspace_kept_index(workspace, error) && !workspace->touched) {
        g_autofree char *tree = checkout_tree_path(&workspace->checkout);
        workspace->touched =
            workspace->overlay
                ? touched_paths_of_overlay(workspace->written_dir, workspace->checkout_index, error)
                : touched_paths_of_copy(tree, workspace->checkout_index, &workspace->top_changed,
                                        error);
    }
    return workspace->touched != NULL;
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
