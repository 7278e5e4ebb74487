#include "change/commits/selection.h"

#include "base/tree.h"

#include <unistd.h>

/* The directories on the way to `root` may be symlinks. What is inside `root` is taken by name. */
static char *resolve(const char *root, const char *dir, const char *word)
{
    g_autofree char *full = g_canonicalize_filename(word, dir);
    for (size_t end = 1; !path_is_within(full, root) && full[end - 1]; end++) {
        g_autofree char *start = g_strndup(full, end);
        g_autofree char *real = full[end] == '/' || !full[end] ? realpath(start, NULL) : NULL;
        if (real && path_is_within(real, root))
            return g_strconcat(real, full + end, NULL);
    }
    return g_steal_pointer(&full);
}

char **selection_parse(const char *root, const char *const *words, GError **error)
{
    g_autofree char *cwd = getcwd(NULL, 0);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (; *words; words++) {
        g_autofree char *full = resolve(root, cwd ?: root, *words);
        if (cwd && !path_is_within(cwd, root) && !path_is_within(full, root)) {
            g_free(full);
            full = resolve(root, root, *words);
        }
        if (!**words || !path_is_within(full, root)) {
            error_set(error, "\"%s\" is not a path in %s", *words, root);
            return NULL;
        }
        const char *below = full + strlen(root);
        g_strv_builder_add(paths, below + (*below == '/'));
    }
    return g_strv_builder_end(paths);
}

bool selection_has(const char *const *selection, const char *path)
{
    for (const char *const *member = selection; member && *member; member++)
        if (!**member || path_is_within(path, *member))
            return true;
    return !selection;
}

bool selection_check(const char *const *selection, Entries *changed, GError **error)
{
    for (const char *const *member = selection; member && *member; member++)
        if (**member && !g_tree_lookup(changed, *member) && !entries_find_below(changed, *member))
            return fail(error,
                        "the change has nothing at %s; `postern diff --stat` lists its files",
                        *member);
    return true;
}
