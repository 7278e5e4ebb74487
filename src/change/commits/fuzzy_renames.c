#include "change/commits/fuzzy_renames.h"

#include "workspace/base_files.h"

/* A line of the files that are gone. One that several have counts for the first. */
typedef struct {
    size_t source;
    size_t weight;        /* its bytes, as often as that file has it */
    const char *found_in; /* the first added file that has it */
} Line;

typedef struct {
    size_t bytes;
    size_t found_bytes;
} Share;

static void append_files(GArray *files, Entries *entries)
{
    ENTRIES_FOREACH (node, entries)
        g_array_append_vals(
            files, &(BaseFile){g_tree_node_key(node), *(Entry *)g_tree_node_value(node)}, 1);
}

/* Takes the next line that has a letter or a digit, and leaves just those in `essence`. */
static bool take_line(Span *rest, GString *essence)
{
    g_string_truncate(essence, 0);
    for (Span line; essence->len == 0 && span_take(rest, '\n', &line);)
        for (size_t i = 0; i < line.len; i++)
            if (g_ascii_isalnum(line.data[i]) || (guchar)line.data[i] >= 0x80)
                g_string_append_c(essence, line.data[i]);
    return essence->len > 0;
}

/* The first `gone_count` of the files are those that are gone. */
static void compare(const GArray *files, size_t gone_count, GHashTable *lines, Share *shares)
{
    g_autoptr(GString) essence = g_string_new("");
    for (size_t i = 0; i < files->len; i++) {
        const BaseFile *file = &g_array_index(files, BaseFile, i);
        for (Span rest = file->contents;
             file->state == BASE_FILE_READ && take_line(&rest, essence);) {
            Line *line = g_hash_table_lookup(lines, essence->str);
            if (i < gone_count && !line) {
                line = g_memdup2(&(Line){i}, sizeof *line);
                g_hash_table_insert(lines, g_strdup(essence->str), line);
            }
            if (i < gone_count && line->source == i) {
                line->weight += essence->len;
                shares[i].bytes += essence->len;
            } else if (i >= gone_count && line && !line->found_in) {
                line->found_in = file->path;
                shares[line->source].found_bytes += line->weight;
            }
        }
    }
}

bool fuzzy_renames_find(const Git *git, Entries *gone, Entries *added, GHashTable *sources,
                        GError **error)
{
    size_t gone_count = (size_t)g_tree_nnodes(gone);
    if (gone_count == 0 || g_tree_nnodes(added) == 0)
        return true;
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(BaseFile));
    append_files(files, gone);
    append_files(files, added);
    g_autoptr(GString) contents = base_files_read(git, &g_array_index(files, BaseFile, 0),
                                                  files->len, FUZZY_RENAME_FILE_BYTES_MAX, error);
    if (!contents)
        return false;
    g_autoptr(GHashTable) lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree Share *shares = g_new0(Share, gone_count);
    compare(files, gone_count, lines, shares);
    GHashTableIter each;
    g_hash_table_iter_init(&each, lines);
    for (Line *line; g_hash_table_iter_next(&each, NULL, (void **)&line);)
        if (line->found_in && shares[line->source].found_bytes * 2 > shares[line->source].bytes &&
            !g_hash_table_contains(sources, line->found_in))
            g_hash_table_insert(sources, g_strdup(line->found_in),
                                g_strdup(g_array_index(files, BaseFile, line->source).path));
    return true;
}
