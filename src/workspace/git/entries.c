#include "workspace/git/entries.h"

#include "workspace/git/bare.h"

Entry entry_parse(const char *mode, const char *id)
{
    Entry entry = {.mode = (unsigned)g_ascii_strtoull(mode, NULL, 8)};
    if (entry.mode)
        g_strlcpy(entry.id, id, sizeof entry.id);
    return entry;
}

bool entry_equal(const Entry *a, const Entry *b)
{
    return a->mode == b->mode && g_str_equal(a->id, b->id);
}

bool entry_is_empty_file(const Entry *entry)
{
    return g_str_equal(entry->id, entries_empty_blob(strlen(entry->id) == ID_TEXT_SIZE - 1));
}

static int compare_paths(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

Entries *entries_new(void)
{
    return g_tree_new_full(compare_paths, NULL, g_free, g_free);
}

void entries_set(Entries *entries, const char *path, const Entry *entry)
{
    g_tree_insert(entries, g_strdup(path), g_memdup2(entry, sizeof *entry));
}

void entries_add_all(Entries *entries, Entries *more)
{
    ENTRIES_FOREACH (node, more)
        entries_set(entries, g_tree_node_key(node), g_tree_node_value(node));
}

Entries *entries_of_paths(GString *list)
{
    if (!list)
        return NULL;
    Entries *paths = entries_new();
    for (Span rest = span_of_string(list), path; span_take(&rest, '\0', &path);)
        entries_set(paths, path.data, &(Entry){0});
    g_string_free(list, TRUE);
    return paths;
}

const Entry *entries_get(Entries *entries, const char *path)
{
    static const Entry nothing;
    return g_tree_lookup(entries, path) ?: &nothing;
}

const char *entries_find_above(Entries *entries, const char *path)
{
    g_autofree char *parent = g_strdup(path);
    for (char *slash; (slash = strrchr(parent, '/'));) {
        *slash = '\0';
        GTreeNode *node = g_tree_lookup_node(entries, parent);
        if (node)
            return g_tree_node_key(node);
    }
    return NULL;
}

bool entries_cover(Entries *entries, const char *path)
{
    return g_tree_lookup(entries, path) || entries_find_above(entries, path);
}

GTreeNode *entries_find_below(Entries *entries, const char *path)
{
    g_autofree char *prefix = g_strconcat(path, "/", NULL);
    GTreeNode *node = g_tree_lower_bound(entries, prefix);
    return node && g_str_has_prefix(g_tree_node_key(node), prefix) ? node : NULL;
}

bool entries_take_diff_line(Span *rest, DiffLine *line)
{
    Span header, path;
    if (!span_take(rest, '\0', &header) || !span_take(rest, '\0', &path))
        return false;
    /* ":old-mode new-mode old-id new-id status" */
    g_auto(GStrv) fields = g_strsplit(header.data, " ", 5);
    if (g_strv_length(fields) != 5)
        return false;
    *line = (DiffLine){path.data, entry_parse(fields[0] + 1, fields[2]),
                       entry_parse(fields[1], fields[3])};
    return true;
}

bool entries_take_diff(Span *rest, Entries *before, Entries *after, GError **error)
{
    for (DiffLine line; span_starts_with(*rest, ":");) {
        if (!entries_take_diff_line(rest, &line))
            return fail_git_output(error, "diff-tree");
        if (before)
            entries_set(before, line.path, &line.before);
        entries_set(after, line.path, &line.after);
    }
    return true;
}

bool entries_diff(const Git *git, const char *from, const char *to, Entries *before, Entries *after,
                  GError **error)
{
    g_autoptr(GString) output =
        git_run(git, GIT_ARGS("diff-tree", "-r", "-z", "--ignore-submodules=none", from, to, "--"),
                span_of(""), NULL, error);
    if (!output)
        return false;
    Span rest = span_of_string(output);
    return entries_take_diff(&rest, before, after, error);
}

const char *entries_empty_blob(bool sha256)
{
    return sha256 ? "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813"
                  : "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";
}

const char *entries_empty_tree(bool sha256)
{
    return sha256 ? "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"
                  : "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
}

static void append_edits(GString *stream, Entries *edits, bool deletions)
{
    ENTRIES_FOREACH (node, edits) {
        const Entry *entry = g_tree_node_value(node);
        if (deletions != (entry->mode == 0))
            continue;
        g_autofree char *path = bare_quote(g_tree_node_key(node));
        if (deletions)
            g_string_append_printf(stream, "D %s\n", path);
        else
            g_string_append_printf(stream, "M %o %s %s\n", entry->mode, entry->id, path);
    }
}

void entries_append_commit(GString *stream, const NewCommit *commit, unsigned mark)
{
    g_string_append_printf(stream, "reset refs/new\ncommit refs/new\nmark :%u\n", mark);
    g_string_append_printf(stream, "author %s\ncommitter %s\n", commit->author, commit->committer);
    if (commit->encoding)
        g_string_append_printf(stream, "encoding %s\n", commit->encoding);
    g_string_append_printf(stream, "data %zu\n", commit->message.len);
    g_string_append_len(stream, commit->message.data, (gssize)commit->message.len);
    g_string_append_c(stream, '\n');
    for (size_t i = 0; commit->parents[i]; i++)
        g_string_append_printf(stream, "%s %s\n", i ? "merge" : "from", commit->parents[i]);
    if (commit->tree && *commit->tree)
        g_string_append_printf(stream, "M 040000 %s \"\"\n", commit->tree);
    else if (commit->tree)
        g_string_append(stream, "deleteall\n");
    /* Deletions first: a file may take the place of a directory. */
    append_edits(stream, commit->edits, true);
    append_edits(stream, commit->edits, false);
    g_string_append_c(stream, '\n');
}

char *entries_import(const Git *git, GString *stream, unsigned mark, GError **error)
{
    g_string_append_printf(stream, "get-mark :%u\nreset refs/new\n\n", mark);
    g_autoptr(GString) output =
        git_run(git,
                GIT_ARGS("-c", "fastimport.unpackLimit=0", "-c", "core.fsync=none", "fast-import",
                         "--quiet", "--date-format=raw-permissive"),
                span_of_string(stream), NULL, error);
    return output ? g_strdup(g_strchomp(output->str)) : NULL;
}

char *entries_commit(const Git *git, const NewCommit *commit, GError **error)
{
    g_autoptr(GString) stream = g_string_new("");
    entries_append_commit(stream, commit, 1);
    return entries_import(git, stream, 1, error);
}
