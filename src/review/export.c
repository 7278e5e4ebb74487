#include "review/export.h"

#include "review/protocol.h"

#include <sys/stat.h>

#define SUFFIX ".untrusted"

/* Appends each part of `path`, with the suffix after those that are to be hidden. */
static void append_path(GString *entries, Span path, char *const *hide)
{
    for (Span name; span_take(&path, '/', &name);) {
        g_string_append_len(entries, name.data, (gssize)name.len);
        /* So that no file of the change can take the place of one that is renamed. */
        while (name.len > strlen(SUFFIX) &&
               span_is(span_skip(name, name.len - strlen(SUFFIX)), SUFFIX))
            name.len -= strlen(SUFFIX);
        for (char *const *hidden = hide; *hidden; hidden++)
            if (span_is_caseless(name, *hidden))
                g_string_append(entries, SUFFIX);
        g_string_append_c(entries, path.len > 0 ? '/' : '\0');
    }
}

/* Converts ls-tree's "MODE TYPE ID SIZE\tPATH\0" to the input of update-index. It enforces the size
 * limits, since a small pack can describe a vast tree. */
static GString *list_entries(Span rest, const json_t *hide, GError **error)
{
    g_auto(GStrv) names = json_to_strv(hide);
    g_autoptr(GString) entries = g_string_new(NULL);
    guint64 files = 0, bytes = 0;
    for (Span path, size, mode, type, id;
         span_take(&rest, '\0', &path) && span_take(&path, '\t', &size) &&
         span_take(&size, ' ', &mode) && span_take(&size, ' ', &type) &&
         span_take(&size, ' ', &id);) {
        if (!span_is(type, "blob"))
            continue;
        bytes += MIN(g_ascii_strtoull(size.data, NULL, 10), G_MAXINT64 >> 20);
        if (++files > REVIEW_TREE_FILES_MAX || bytes >> 20 >= REVIEW_TREE_MIB_MAX) {
            error_set(error, "the commit has over %d files or %d MiB, which is too large to review",
                      REVIEW_TREE_FILES_MAX, REVIEW_TREE_MIB_MAX);
            return NULL;
        }
        g_string_append_printf(entries, "%s %.*s\t", span_is(mode, "100755") ? "100755" : "100644",
                               (int)id.len, id.data);
        append_path(entries, path, names);
    }
    return g_steal_pointer(&entries);
}

/* Git leaves out of an index every path that has .git or .. in it. */
bool export_tree(const Git *git, const char *commit, const json_t *hide, GError **error)
{
    if (mkdir(REVIEW_REPO, 0755) < 0)
        return fail_errno(error, "cannot make a directory for the review");
    g_autoptr(GString) listed =
        git_run(git, GIT_ARGS("ls-tree", "-r", "-l", "-z", commit), span_of(""), NULL, error);
    g_autoptr(GString) entries = listed ? list_entries(span_of_string(listed), hide, error) : NULL;
    g_autoptr(GString) said = entries ? git_run(git, GIT_ARGS("update-index", "-z", "--index-info"),
                                                span_of_string(entries), NULL, error)
                                      : NULL;
    return said && git_run_fds(git, GIT_ARGS("--work-tree=" REVIEW_REPO, "checkout-index", "--all"),
                               -1, -1, NULL, error);
}
