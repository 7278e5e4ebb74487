#include "run/plan/dependencies.h"

#include "base/json.h"
#include "base/text.h"
#include "base/tree.h"
#include "sandbox/mounts/virtual_environments.h"
#include "workspace/dependency_folders.h"
#include "workspace/folders.h"
#include "workspace/git/work_tree.h"

#include <fcntl.h>

enum {
    NAMED_MAX = 3 /* folders that a notice names; the others are counted */
};

typedef struct {
    Policy *policy;
    Workspace *workspace;
    const json_t *layer;
    GArray *folders;  /* of Folder: those that the workspace has so far */
    GPtrArray *added; /* the paths to keep out of the run's change */
} Choice;

/* Notes `paths`, if there are any, as one phrase that ends with `remark`. */
static void note_paths(GPtrArray *notes, const GPtrArray *paths, const char *remark)
{
    g_autoptr(GString) names = g_string_new("");
    for (guint i = 0; i < MIN(paths->len, NAMED_MAX); i++) {
        g_string_append(names, i ? ", " : "");
        text_append_safe(names, span_of(paths->pdata[i]), TEXT_ONE_LINE);
    }
    if (paths->len > NAMED_MAX)
        g_string_append_printf(names, " and %u more", paths->len - NAMED_MAX);
    if (paths->len > 0)
        policy_note(notes, "%s%s", names->str, remark);
}

static void note_path(GPtrArray *notes, const char *path, const char *remark)
{
    g_autofree char *name = text_safe(path, TEXT_ONE_LINE);
    policy_note(notes, "%s%s", name, remark);
}

static bool setup_has(const json_t *layer, const char *path)
{
    for (const char *const *kind = GIT_ARGS("directories", "files"); layer && *kind; kind++) {
        g_auto(GStrv) names = json_to_strv(json_object_get(layer, *kind));
        for (char **name = names; *name; name++)
            if (path_is_within(path, *name) || path_is_within(*name, path))
                return true;
    }
    return false;
}

static bool add_path(const Choice *choice, const char *path, GError **error)
{
    return folders_add(choice->workspace, choice->folders, path, FOLDER_DEPENDENCY, choice->added,
                       error) ||
           fail_prefix(error, "cannot bring %s into the run: ", path);
}

/* Adds what the `include` setting names: its directories, or else its files. */
static bool add_named(const Choice *choice, bool directories, GError **error)
{
    const char *root = workspace_root(choice->workspace);
    g_auto(GStrv) names = config_texts(choice->policy->config, KEY_INCLUDE);
    for (char **name = names; *name; name++) {
        g_autofree char *full = g_canonicalize_filename(*name + strspn(*name, "/"), root);
        g_autofree char *real = realpath(full, NULL);
        const char *path = full + strlen(root) + 1;
        if (!real || !g_file_test(full, G_FILE_TEST_IS_DIR) == directories ||
            setup_has(choice->layer, path))
            continue;
        if (!g_str_equal(real, full))
            note_path(choice->policy->left, path, " (its path has a symlink)");
        else if (!work_tree_path_is_plain(path))
            note_path(choice->policy->left, path, " (a .git directory is never shown to a run)");
        else if (!add_path(choice, path, error))
            return false;
        else if (!directories)
            note_path(choice->policy->brought, path, "");
    }
    return true;
}

static bool is_venv(const Workspace *workspace, const char *path)
{
    g_autoptr(DIR) root = tree_open(AT_FDCWD, workspace_root(workspace));
    return root && dependency_folder_is_venv(dirfd(root), path);
}

/* Whether the run has the folder from the setup, from --include or from the `include` setting. */
static bool is_supplied(const Choice *choice, const char *path)
{
    return setup_has(choice->layer, path) || folders_find(choice->folders, path);
}

/* Whether --include has copied the folder, or a part of it. */
static bool is_copied(const Workspace *workspace, const char *path)
{
    g_autofree char *copy = g_build_filename(workspace_written_dir(workspace), path, NULL);
    return access(copy, F_OK) == 0;
}

static bool add_found(const Choice *choice, GError **error)
{
    Workspace *workspace = choice->workspace;
    bool is_personal = config_number(choice->policy->config, KEY_PERSONAL);
    bool has_moved = !g_str_equal(workspace_root(workspace), workspace_root_in_sandbox(workspace));
    g_autoptr(GPtrArray) links = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) found = dependency_folders_find(workspace, links, error);
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    for (guint i = 0; found && i < found->len; i++) {
        char *path = found->pdata[i];
        if (i == DEPENDENCY_FOLDERS_MAX && is_personal)
            policy_note(choice->policy->left, "dependency folders after the first %d",
                        DEPENDENCY_FOLDERS_MAX);
        else if (is_supplied(choice, path) || (!is_personal && is_copied(workspace, path)))
            continue;
        else if (has_moved && is_venv(workspace, path))
            note_path(choice->policy->left, path, " (it works only at the repository's own path)");
        else if (!is_personal)
            g_ptr_array_add(left, path);
        else if (!add_path(choice, path, error))
            return false;
    }
    note_paths(choice->policy->left, left, " (ignored by git; add --personal to use yours)");
    for (guint i = links->len; i-- > 0;)
        if (is_supplied(choice, links->pdata[i]))
            g_ptr_array_remove_index(links, i);
    note_paths(choice->policy->left, links, " (a symlink, which Postern does not follow)");
    return found != NULL;
}

bool dependencies_add(Policy *policy, Workspace *workspace, const json_t *layer, GError **error)
{
    g_autoptr(GArray) folders = folders_list(workspace, error);
    g_autoptr(GPtrArray) added = g_ptr_array_new_with_free_func(g_free);
    Choice choice = {policy, workspace, layer, folders, added};
    /* Files come first, so that a credential file that is named is not hidden with its folder. */
    if (!folders || !add_named(&choice, false, error) || !add_named(&choice, true, error) ||
        !add_found(&choice, error))
        return false;
    g_ptr_array_add(added, NULL);
    return workspace_exclude_paths(workspace, (char **)added->pdata, error);
}

bool dependencies_check_includes(const Workspace *workspace, const json_t *layer, GError **error)
{
    if (!layer)
        return true;
    g_autoptr(GArray) folders = folders_list(workspace, error);
    for (guint i = 0; folders && i < folders->len; i++) {
        const char *path = g_array_index(folders, Folder, i).path;
        if (setup_has(layer, path))
            return fail(error,
                        "what the setup makes would hide %s, which --include names; leave out "
                        "--include, or add --setup none",
                        path);
    }
    return folders != NULL;
}

bool dependencies_add_mounts(Policy *policy, const Workspace *workspace, MountPlan *plan,
                             GError **error)
{
    g_autoptr(GArray) folders = folders_list(workspace, error);
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    g_autoptr(GPtrArray) copied = g_ptr_array_new();
    for (guint i = 0; folders && i < folders->len; i++) {
        const Folder *folder = &g_array_index(folders, Folder, i);
        if (folder->kind == FOLDER_COPIED)
            g_ptr_array_add(copied, folder->path);
        if (!folder_is_overlay(workspace, folder))
            continue;
        if (!folders_add_mount(workspace, folders, i, plan, error))
            return false;
        if (folder->kind == FOLDER_DEPENDENCY)
            g_ptr_array_add(shown, folder->path);
    }
    note_paths(policy->brought, shown, "");
    note_paths(policy->brought, copied, " (copied)");
    return folders != NULL;
}

void dependencies_expose_interpreters(Policy *policy, const Workspace *workspace, MountPlan *plan)
{
    g_autoptr(GArray) folders = folders_list(workspace, NULL);
    for (guint i = 0; folders && i < folders->len; i++) {
        const char *path = g_array_index(folders, Folder, i).path;
        g_autofree char *full = g_build_filename(workspace_root(workspace), path, NULL);
        if (is_venv(workspace, path) &&
            (policy->root.dir || !virtual_environment_expose_interpreter(plan, full))) {
            g_autofree char *name = text_safe(full, TEXT_ONE_LINE);
            policy_note(policy->left, VIRTUAL_ENVIRONMENT_LACKS_INTERPRETER, name);
        }
    }
}
