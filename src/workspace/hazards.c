#include "workspace/hazards.h"

#include "base/fd.h"
#include "base/tree.h"

#include <fcntl.h>

/* Under its own name, and where a symlink leads, even one that leads to nothing yet. */
static void add_place(GPtrArray *places, const char *dir, const char *name)
{
    char *path = repository_expand_path(dir, name);
    g_autofree char *parent = g_path_get_dirname(path), *link = g_file_read_link(path, NULL);
    char *real = realpath(path, NULL);
    g_ptr_array_add(places, path);
    if (link)
        g_ptr_array_add(places, g_canonicalize_filename(link, parent));
    if (real)
        g_ptr_array_add(places, real);
}

static void add_hooks(GPtrArray *places, const Repository *repository)
{
    const char *named = repository_setting(repository, "core.hookspath");
    g_autofree char *dir = named ? repository_expand_path(repository->root, named)
                                 : g_build_filename(repository->common_dir, "hooks", NULL);
    add_place(places, dir, ".");
    g_autoptr(DIR) hooks = opendir(dir);
    for (struct dirent *entry; hooks && (entry = tree_next(hooks));)
        if (entry->d_type != DT_DIR)
            add_place(places, dir, entry->d_name);
}

/* An include counts whether or not its file exists, or its condition holds. */
static bool add_settings(GPtrArray *places, const Repository *repository, GError **error)
{
    Git git = repository_git(repository->root);
    g_autoptr(GString) list = git_run(&git, GIT_ARGS("config", "--list", "--show-origin", "-z"),
                                      span_of(""), NULL, error);
    for (Span rest = list ? span_of_string(list) : span_of(""), origin, value, key;
         span_take(&rest, '\0', &origin) && span_take(&rest, '\0', &value) &&
         span_take(&value, '\n', &key);) {
        if (!span_starts_with(origin, "file:"))
            continue;
        g_autofree char *file =
            g_canonicalize_filename(origin.data + strlen("file:"), repository->root);
        g_autofree char *dir = g_path_get_dirname(file), *name = span_dup(key);
        add_place(places, dir, file);
        if (value.len > 0 && g_pattern_match_simple("include*.path", name))
            add_place(places, dir, value.data);
        if (value.len > 0 && g_str_equal(name, "core.excludesfile"))
            add_place(places, repository->root, value.data);
    }
    return list != NULL;
}

Entries *hazards_find_obeyed(const Repository *repository, Entries *edits, GError **error)
{
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    add_hooks(places, repository);
    if (!add_settings(places, repository, error))
        return NULL;
    Entries *found = entries_new();
    for (guint i = 0; i < places->len; i++) {
        const char *place = repository_relative(repository, places->pdata[i]);
        if (place)
            ENTRIES_FOREACH (node, edits)
                if (path_is_within(g_tree_node_key(node), place) ||
                    path_is_within(place, g_tree_node_key(node)))
                    entries_set(found, g_tree_node_key(node), g_tree_node_value(node));
    }
    return found;
}

bool hazards_edit_ignore_rules(Entries *edits)
{
    ENTRIES_FOREACH (node, edits) {
        g_autofree char *name = g_path_get_basename(g_tree_node_key(node));
        if (g_ascii_strcasecmp(name, ".gitignore") == 0)
            return true;
    }
    return false;
}

Entries *hazards_list_untracked(const Repository *repository, GError **error)
{
    Git git = repository_git(repository->root);
    return entries_of_paths(git_run(
        &git, GIT_ARGS("-c", "core.fsmonitor=", "ls-files", "-z", "--others", "--exclude-standard"),
        span_of(""), NULL, error));
}
