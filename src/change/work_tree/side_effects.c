#include "change/work_tree/side_effects.h"

#include "base/fd.h"
#include "base/tree.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
    LINKS_MAX = 40 /* as in the kernel */
};

/* Resolves the path `name` from `dir`. Adds each symlink on the way to `places`, and the final path
 * too, even if nothing is there yet. */
static void add_place(GPtrArray *places, const char *dir, const char *name)
{
    g_autofree char *path = repository_expand_path(dir, name);
    char *at = g_strdup("/");
    unsigned links = 0;
    for (Span rest = span_of(path), part; span_take(&rest, '/', &part);) {
        g_autofree char *step = span_dup(part);
        char *next = g_canonicalize_filename(step, at);
        g_autofree char *link = links < LINKS_MAX ? g_file_read_link(next, NULL) : NULL;
        if (!link) {
            g_free(at);
            at = next;
            continue;
        }
        links++;
        g_ptr_array_add(places, next);
        if (g_path_is_absolute(link))
            at[1] = '\0';
        g_autofree char *walked = path;
        path = g_strdup_printf("%s/%.*s", link, (int)rest.len, rest.data);
        rest = span_of(path);
    }
    g_ptr_array_add(places, at);
}

/* Git lists no origin for a file that is absent or has no setting, nor any for ignore rules. */
static void add_usual_files(GPtrArray *places, const Repository *repository)
{
    add_place(places, g_get_home_dir(), ".gitconfig");
    add_place(places, g_get_user_config_dir(), "git/config");
    if (!repository_setting(repository, "core.excludesfile"))
        add_place(places, g_get_user_config_dir(), "git/ignore");
    add_place(places, repository->common_dir, "info/exclude");
}

/* Those of githooks(5) that git calls in a work tree. */
static const char *const hook_names[] = {"applypatch-msg",     "commit-msg",
                                         "post-applypatch",    "post-checkout",
                                         "post-commit",        "post-index-change",
                                         "post-merge",         "post-rewrite",
                                         "pre-applypatch",     "pre-auto-gc",
                                         "pre-commit",         "pre-merge-commit",
                                         "pre-push",           "pre-rebase",
                                         "prepare-commit-msg", "reference-transaction",
                                         "sendemail-validate", NULL};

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
    /* If the hooks directory is the top of the work tree, a new hook is known only by its name. */
    for (const char *const *name = hook_names; named && *name; name++)
        add_place(places, dir, *name);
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
            repository_expand_path(repository->root, origin.data + strlen("file:"));
        g_autofree char *dir = g_path_get_dirname(file), *name = span_dup(key);
        add_place(places, dir, file);
        if (value.len > 0 && g_pattern_match_simple("include*.path", name))
            add_place(places, dir, value.data);
        if (value.len > 0 && g_str_equal(name, "core.excludesfile"))
            add_place(places, repository->root, value.data);
    }
    return list != NULL;
}

Entries *side_effects_find_hooks_and_config(const Repository *repository, Entries *edits,
                                            GError **error)
{
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    add_hooks(places, repository);
    add_usual_files(places, repository);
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

static bool is_named(const char *path, const char *name)
{
    g_autofree char *base = g_path_get_basename(path);
    return g_ascii_strcasecmp(base, name) == 0;
}

/* Whether `after` is `before` with more lines, of which none is an exception. */
static bool only_adds_rules(Span before, Span after)
{
    Span kept, line;
    bool has_kept = span_take(&before, '\n', &kept);
    while (span_take(&after, '\n', &line)) {
        if (has_kept && span_same(line, kept))
            has_kept = span_take(&before, '\n', &kept);
        else if (memchr(line.data, '!', line.len))
            return false;
    }
    return !has_kept;
}

bool side_effects_may_expose(const Merger *merger, const char *path, const Entry *before,
                             const Entry *after)
{
    if (!is_named(path, ".gitignore"))
        return is_named(path, ".gitattributes");
    g_autoptr(GString) old = merger_read(merger, before, NULL);
    g_autoptr(GString) new = merger_read(merger, after, NULL);
    return !old || !new || S_ISLNK(after->mode) ||
           !only_adds_rules(span_of_string(old), span_of_string(new));
}

bool side_effects_has_ignore_rules(Entries *edits)
{
    ENTRIES_FOREACH (node, edits)
        if (is_named(g_tree_node_key(node), ".gitignore"))
            return true;
    return false;
}

Entries *side_effects_list_untracked(const Repository *repository, GError **error)
{
    Git git = repository_git(repository->root);
    return entries_of_paths(git_run(
        &git, GIT_ARGS("-c", "core.fsmonitor=", "ls-files", "-z", "--others", "--exclude-standard"),
        span_of(""), NULL, error));
}
