/* People keep these files in a repository of dotfiles and link to them, so links are followed. But
 * a skill may come from a stranger, with a link to ~/.ssh in it. So a link counts only at the top
 * of a listed directory, and only if it leads to a text of the kind that agents read, or to a
 * directory with one. Deeper links are shown as links, and lead nowhere inside the sandbox. */
#include "personal/files.h"

#include "base/file.h"
#include "base/tree.h"
#include "sandbox/mounts/credential_files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    IMPORT_DEPTH_MAX = 5, /* as in Claude Code */
    /* A directory with more members is shown whole, and its links are not followed. */
    MEMBERS_MAX = 150,
};

static bool is_directory(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_DIR);
}

/* Whether the file at the real path `real` may be shown under the name `target`. */
static bool is_document(const char *real, const char *target)
{
    g_autofree char *name = g_path_get_basename(real), *wanted = g_path_get_basename(target);
    return g_file_test(real, G_FILE_TEST_IS_REGULAR) && !credential_file_matches(real) &&
           (g_str_has_suffix(name, ".md") || g_str_equal(name, wanted));
}

static bool has_document(const char *dir)
{
    g_autoptr(DIR) listing = tree_open(AT_FDCWD, dir);
    for (struct dirent *entry; listing && (entry = tree_next(listing));)
        if (g_str_has_suffix(entry->d_name, ".md") || g_str_has_suffix(entry->d_name, ".toml"))
            return true;
    return false;
}

static bool is_in_work_tree(const Personal *personal, const char *path)
{
    return personal->root && path_is_within(path, personal->root);
}

/* Returns the absolute paths that lines such as "@docs/style.md" or "@~/notes.md" name. */
static GPtrArray *list_imports(const Personal *personal, const char *text, const char *file)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *dir = g_path_get_dirname(file);
    for (const char *at = text; (at = strchr(at, '@')); at++) {
        g_autofree char *word = g_strndup(at + 1, strcspn(at + 1, " \t\r\n@#*"));
        if ((at > text && g_ascii_isalnum(at[-1])) || (at > text && at[-1] == '`') ||
            !g_str_has_suffix(word, ".md"))
            continue;
        bool is_home = g_str_has_prefix(word, "~/");
        g_ptr_array_add(paths, g_canonicalize_filename(word + (is_home ? 2 : 0),
                                                       is_home ? personal->home : dir));
    }
    return paths;
}

/* Returns the host's path for an absolute path of the sandbox. */
static char *find_on_host(const Personal *personal, const char *path)
{
    const char *own = json_get_string(personal->list, "imports_from");
    g_autofree char *own_dir = g_build_filename(personal->home, own, NULL);
    return path_is_within(path, own_dir)
               ? personal_host_path(personal, path + strlen(personal->home) + 1)
               : g_strdup(path);
}

/* Shows the file `source` at the absolute path `target`, and then the files that it imports. */
/* NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it */
static bool show_document(Personal *personal, const char *source, const char *target, int depth)
{
    g_autofree char *real = realpath(source, NULL);
    if (!real || is_in_work_tree(personal, target))
        return false;
    if (!is_document(real, target)) {
        policy_note(personal->policy->left, "%s (not a text for the agent)", source);
        return false;
    }
    GBytes *content = personal_show_file(personal, real, target);
    if (!content || depth == IMPORT_DEPTH_MAX || !json_object_get(personal->list, "imports_from"))
        return content != NULL;
    g_autofree char *text = g_strndup(g_bytes_get_data(content, NULL), g_bytes_get_size(content));
    g_autoptr(GPtrArray) imports = list_imports(personal, text ?: "", target);
    for (guint i = 0; i < imports->len; i++) {
        g_autofree char *imported = find_on_host(personal, imports->pdata[i]);
        show_document(personal, imported, imports->pdata[i], depth + 1);
    }
    return true;
}

static bool show_member(Personal *personal, const char *source, const char *target)
{
    if (!is_directory(source))
        return show_document(personal, source, target, 0);
    g_autofree char *real = realpath(source, NULL);
    if (real && (g_str_equal(real, source) || has_document(real)))
        return personal_show_directory(personal, real, target);
    policy_note(personal->policy->left, "%s (a link to no skill or command)", source);
    return false;
}

/* Members are shown one by one, so that the agent can add to the directory. Hidden ones are the
 * agent's own, and it makes them again. */
static bool show_members(Personal *personal, const char *real, const char *target)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(DIR) listing = tree_open(AT_FDCWD, real);
    for (struct dirent *entry; listing && (entry = tree_next(listing));)
        if (entry->d_name[0] != '.')
            g_ptr_array_add(names, g_strdup(entry->d_name));
    if (names->len > MEMBERS_MAX)
        return personal_show_directory(personal, real, target);
    bool any = false;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *from = g_build_filename(real, names->pdata[i], NULL);
        g_autofree char *to = g_build_filename(target, names->pdata[i], NULL);
        any |= show_member(personal, from, to);
    }
    return any;
}

static bool show(Personal *personal, const char *source, const char *target)
{
    g_autofree char *real = is_directory(source) ? realpath(source, NULL) : NULL;
    return real ? !is_in_work_tree(personal, target) && show_members(personal, real, target)
                : show_document(personal, source, target, 0);
}

static bool show_from_home(Personal *personal, const char *listed)
{
    /* Claude Code names a project's directory after its path. */
    g_autofree char *project = g_strdup(personal->root ?: personal->home);
    g_autoptr(GString) name = g_string_new(listed);
    g_string_replace(name, "{{project}}",
                     g_strcanon(project, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '-'), 1);
    g_autofree char *source = personal_host_path(personal, name->str);
    g_autofree char *target = g_build_filename(personal->home, name->str, NULL);
    return show(personal, source, target);
}

/* A file of the repository may be a stranger's, so it can import only from the top of the agent's
 * own directory. */
static void show_own_imports(Personal *personal, const char *file)
{
    const char *own = json_get_string(personal->list, "imports_from");
    g_autoptr(GString) text = own ? file_read(AT_FDCWD, file, PERSONAL_FILE_BYTES_MAX, NULL) : NULL;
    g_autoptr(GPtrArray) imports = list_imports(personal, text ? text->str : "", file);
    g_autofree char *own_dir = g_build_filename(personal->home, own, NULL);
    for (guint i = 0; i < imports->len; i++) {
        const char *path = imports->pdata[i];
        g_autofree char *dir = g_path_get_dirname(path), *source = find_on_host(personal, path);
        if (g_str_equal(dir, own_dir))
            show_document(personal, source, path, 1);
        else if (!is_in_work_tree(personal, path) && access(source, F_OK) == 0)
            policy_note(personal->policy->left, "%s (the repository imports it; see --mount)",
                        path);
    }
}

/* The workspace copies each of these in, unless the run has it already. */
static void include_from_work_tree(Personal *personal, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    if (real)
        g_ptr_array_add(personal->wanted, g_strdup(path));
    if (g_strcmp0(real, path) != 0)
        return;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        g_ptr_array_add(personal->includes, g_strdup(path));
        show_own_imports(personal, path);
        return;
    }
    g_autoptr(GPtrArray) credentials = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    if (!credential_files_sort(path, credentials, files))
        policy_note(personal->policy->left, "the ignored files in %s (too many)", path);
    else
        for (guint i = 0; i < files->len; i++)
            if (!g_str_has_prefix(files->pdata[i], ".git/") && !strstr(files->pdata[i], "/.git"))
                g_ptr_array_add(personal->includes, g_build_filename(path, files->pdata[i], NULL));
}

/* Looks for `listed` in the run's directory, and in each one above it. */
static bool show_from_project(Personal *personal, const char *listed)
{
    bool any = false;
    for (g_autofree char *dir = g_strdup(personal->dir); dir; *strrchr(dir, '/') = '\0') {
        g_autofree char *path = g_strconcat(dir, "/", listed, NULL);
        if (is_in_work_tree(personal, path))
            include_from_work_tree(personal, path);
        else if (listed[0] != '.' || !g_str_equal(dir, personal->home))
            any |= show(personal, path, path);
        if (!*dir)
            break;
    }
    return any;
}

static void show_each(Personal *personal, const char *member,
                      bool (*show_one)(Personal *personal, const char *listed))
{
    const char *label;
    json_t *paths;
    json_object_foreach (json_object_get(personal->list, member), label, paths) {
        g_auto(GStrv) listed = json_to_strv(paths);
        for (char **each = listed; *each; each++)
            if (show_one(personal, *each))
                policy_note(personal->policy->brought, "%s", label);
    }
}

void personal_find_files(Personal *personal)
{
    const char *name;
    json_t *label;
    json_object_foreach (json_object_get(personal->list, "left"), name, label) {
        g_autofree char *path = personal_host_path(personal, name);
        if (access(path, F_OK) == 0)
            policy_note(personal->policy->left, "%s", json_string_value(label));
    }
    g_auto(GStrv) settings = json_to_strv(json_object_get(personal->list, "project_settings"));
    for (char **each = settings; personal->root && *each; each++) {
        g_autofree char *path = g_build_filename(personal->root, *each, NULL);
        if (access(path, F_OK) == 0)
            g_ptr_array_add(personal->wanted, g_steal_pointer(&path));
    }
    show_each(personal, "files", show_from_home);
    show_each(personal, "project_files", show_from_project);
}
