#include "change/commits/versions.h"

#include "change/commits/lines.h"

Versions *versions_read(const Merger *merger, const char *chain, GError **error)
{
    g_autoptr(Versions) versions =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    g_autoptr(GString) log = chain ? git_run(&merger->git,
                                             GIT_ARGS("log", "-z", "--format=", "--raw", "--root",
                                                      "--no-abbrev", "--no-renames", chain, "--"),
                                             span_of(""), NULL, error)
                                   : g_string_new("");
    if (!log)
        return NULL;
    for (Span rest = span_of_string(log); rest.len > 0;) {
        DiffLine line;
        if (!entries_take_diff_line(&rest, &line)) {
            fail_git_output(error, "log");
            return NULL;
        }
        if (!g_hash_table_contains(versions, line.path))
            g_hash_table_insert(versions, g_strdup(line.path),
                                g_array_new(FALSE, FALSE, sizeof(Entry)));
        if (line.after.mode)
            g_array_append_val(g_hash_table_lookup(versions, line.path), line.after);
    }
    return g_steal_pointer(&versions);
}

bool versions_have(Versions *versions, const char *path, const Entry *entry)
{
    const GArray *list = g_hash_table_lookup(versions, path);
    for (guint i = 0; list && i < list->len; i++)
        if (g_str_equal(g_array_index(list, Entry, i).id, entry->id))
            return true;
    return false;
}

bool versions_find_line(const Merger *merger, Versions *versions, const char *path,
                        const Entry *original, const Entry *later, bool *found, GError **error)
{
    const GArray *list = g_hash_table_lookup(versions, path);
    *found = false;
    if (!list || !later->mode || g_str_equal(original->id, later->id))
        return true;
    g_autoptr(GString) before = merger_read(merger, original, error);
    g_autoptr(GString) now = before ? merger_read(merger, later, error) : NULL;
    if (!now)
        return false;
    *found = text_merge_is_binary(span_of_string(now));
    for (guint i = 0; !*found && i < list->len; i++) {
        g_autoptr(GString) version = merger_read(merger, &g_array_index(list, Entry, i), error);
        if (!version)
            return false;
        *found =
            lines_remaining(span_of_string(before), span_of_string(version), span_of_string(now))
                .has_line;
    }
    return true;
}
