#include "gate/attributes.h"

#include "base/fd.h"
#include "gate/bounds.h"
#include "gate/paths.h"

#define FILE_NAME ".gitattributes"
#define MACRO_PREFIX "[attr]"
#define BLANKS " \t\r\n"

enum {
    LINE_BYTES_IGNORED = 2048, /* git passes over a line this long */
    MACRO_DEPTH_MAX = 16,
};

bool attributes_is_file(const char *path)
{
    const char *slash = strrchr(path, '/');
    g_autofree char *name = path_fold_name(slash ? slash + 1 : path);
    return g_str_equal(name, FILE_NAME);
}

bool attributes_is_lfs_pointer(Span content)
{
    /* The specification keeps a pointer under 1024 bytes. */
    return content.len < 1024 &&
           span_starts_with(content, "version https://git-lfs.github.com/spec/v1\n") &&
           memmem(content.data, content.len, "\noid sha256:", strlen("\noid sha256:"));
}

static GString *read_file(Repo *repo, const Node *node, GError **error)
{
    return node_is_blob(node) ? repo_read(repo, &node->oid, "blob", GATE_TREE_BYTES_MAX, error)
                              : g_string_new(NULL);
}

/* Without the blanks before it; empty for a comment. */
static char *line_text(Span line)
{
    g_autofree char *copy = span_dup(line);
    const char *start = copy + strspn(copy, BLANKS);
    return g_strdup(*start == '#' ? "" : start);
}

/* The macro that a line defines, or NULL. */
static char *macro_of(const char *line)
{
    g_autofree char *plain = *line == '"' ? g_strcompress(line + 1) : g_strdup(line);
    if (!g_str_has_prefix(plain, MACRO_PREFIX))
        return NULL;
    const char *name = plain + strlen(MACRO_PREFIX);
    name += strspn(name, BLANKS);
    return g_strndup(name, strcspn(name, BLANKS "\""));
}

/* Whether it sets or unsets a filter, or sets, unsets or defines one of `macros` (may be NULL). */
static bool bears_on_filter(const char *line, GHashTable *macros)
{
    g_autofree char *macro = macro_of(line);
    bool found = macro && macros && g_hash_table_contains(macros, macro);
    g_auto(GStrv) words = g_strsplit_set(line, BLANKS "\"", -1);
    for (size_t i = 1; *line && !found && words[i]; i++) {
        char *name = words[i] + strspn(words[i], "-!");
        name[strcspn(name, "=")] = '\0';
        found = g_str_equal(name, "filter") || (macros && g_hash_table_contains(macros, name));
    }
    return found;
}

/* The set of macros that lead to a filter. Only the file at the top may define one. */
static GHashTable *find_macros(Repo *repo, const Node *root, GError **error)
{
    Node node;
    g_autoptr(GString) text =
        repo_lookup(repo, root, FILE_NAME, &node, error) ? read_file(repo, &node, error) : NULL;
    if (!text)
        return NULL;
    g_autoptr(GHashTable) macros = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned depth = 0; depth <= MACRO_DEPTH_MAX; depth++) {
        bool grew = false;
        for (Span rest = span_without_bom(span_of_string(text)), raw;
             span_take(&rest, '\n', &raw);) {
            g_autofree char *line = line_text(raw);
            g_autofree char *macro = macro_of(line);
            if (macro && bears_on_filter(line, macros))
                grew |= g_hash_table_add(macros, g_steal_pointer(&macro)) != FALSE;
        }
        if (!grew)
            return g_steal_pointer(&macros);
    }
    error_set(error, "the macros of " FILE_NAME " are nested more than %d deep", MACRO_DEPTH_MAX);
    return NULL;
}

/* With uniform spacing, except within quotes, where it is part of a name. */
static void append_line(GString *lines, const char *line)
{
    const char *rest = *line == '"' ? strrchr(line, '"') + 1 : line;
    g_string_append_len(lines, line, rest - line);
    g_auto(GStrv) words = g_strsplit_set(rest, BLANKS, -1);
    for (char **word = words; *word; word++)
        if (**word)
            g_string_append_printf(lines, " %s", *word);
    g_string_append_c(lines, '\n');
}

/* Appends the lines that bear on a filter. One that git may not obey is marked, so that it differs
 * from the same words elsewhere. */
static bool read_filter_lines(Repo *repo, const Node *node, GHashTable *macros, GString *lines,
                              GError **error)
{
    g_autoptr(GString) text = read_file(repo, node, error);
    if (!text)
        return false;
    bool unread = node->mode == MODE_LINK;
    for (Span rest = span_of_string(text), raw; span_take(&rest, '\n', &raw);) {
        g_autofree char *line = line_text(raw);
        if (bears_on_filter(line, macros)) {
            bool in_doubt = unread || raw.len >= LINE_BYTES_IGNORED ||
                            (raw.data != text->str && g_str_has_prefix(line, UTF8_BOM));
            append_line(g_string_append_c(lines, in_doubt ? '?' : '='), line);
        }
        unread |= memchr(raw.data, '\0', raw.len) != NULL;
    }
    return true;
}

bool attributes_check_edit(Repo *repo, const Node *root, const Change *change, Place place,
                           Report *report, GError **error)
{
    g_autoptr(GHashTable) macros = find_macros(repo, root, error);
    g_autoptr(GString) before = g_string_new(NULL);
    g_autoptr(GString) after = g_string_new(NULL);
    if (!macros || !read_filter_lines(repo, &change->old, macros, before, error) ||
        !read_filter_lines(repo, &change->new, macros, after, error))
        return false;
    if (!g_string_equal(before, after))
        report_add(report, CODE_UNSUPPORTED, place,
                   "changes which paths have a filter; make this change outside a run");
    return true;
}

static const char *next_name(const char *name)
{
    const char *slash = strchr(name, '/');
    return slash ? slash + 1 : NULL;
}

/* Lists the .gitattributes files above each change as input for `git update-index`. */
static bool list_files(Repo *repo, const Node *root, const GPtrArray *changes, GString *entries,
                       GString *filter_lines, GError **error)
{
    const char *previous = NULL;
    for (guint i = 0; i < changes->len; i++) {
        const char *path = ((const Change *)changes->pdata[i])->path;
        for (const char *name = path; name; name = next_name(name)) {
            int dir_len = (int)(name - path);
            if (previous && strncmp(previous, path, (size_t)dir_len) == 0)
                continue;
            g_autofree char *file = g_strdup_printf("%.*s" FILE_NAME, dir_len, path);
            Node node;
            if (!repo_lookup(repo, root, file, &node, error) ||
                !read_filter_lines(repo, &node, NULL, filter_lines, error))
                return false;
            if (node_is_blob(&node))
                g_string_append_printf(entries, "100644 %s\t%s%c", oid_hex(&node.oid).text, file,
                                       0);
        }
        previous = path;
    }
    return true;
}

bool attributes_check_paths(Repo *repo, const Node *root, const GPtrArray *changes, Report *report,
                            GError **error)
{
    g_autoptr(GString) entries = g_string_new(NULL);
    g_autoptr(GString) filter_lines = g_string_new(NULL);
    if (!list_files(repo, root, changes, entries, filter_lines, error))
        return false;
    if (filter_lines->len == 0)
        return true;

    /* Git matches the patterns and expands the macros, from an index of those files alone. */

    g_autoptr(GString) paths = g_string_new(NULL);
    for (guint i = 0; i < changes->len; i++)
        g_string_append_printf(paths, "%s%c", ((const Change *)changes->pdata[i])->path, 0);
    g_autoptr(GString) indexed =
        git_run(repo_git(repo), GIT_ARGS("update-index", "-z", "--index-info"),
                span_of_string(entries), NULL, error);
    g_autoptr(GString) answers =
        indexed
            ? git_run(repo_git(repo), GIT_ARGS("check-attr", "--cached", "-z", "--stdin", "filter"),
                      span_of_string(paths), NULL, error)
            : NULL;
    if (!answers)
        return false;
    if (unlink("index") < 0)
        return fail_errno(error, "cannot remove the gate's index");
    Span rest = span_of_string(answers);
    for (Span path, name, value; span_take(&rest, '\0', &path) && span_take(&rest, '\0', &name) &&
                                 span_take(&rest, '\0', &value);)
        if (!span_is(value, "unspecified") && !span_is(value, "unset"))
            report_add(report, CODE_UNSUPPORTED, (Place){path.data},
                       "has the filter \"%s\", which a run cannot apply; change it outside a run",
                       value.data);
    return true;
}
