#include "workspace/git/index_edits.h"

#include "workspace/git/index_layout.h"

enum {
    EXTENSION_HEADER_SIZE = 8
};

IndexEdits *index_edits_new(void)
{
    return entries_new();
}

void index_edits_set(IndexEdits *edits, const char *path, IndexEditKind kind, const Entry *entry)
{
    g_tree_insert(edits, g_strdup(path), g_memdup2(&(IndexEdit){kind, *entry}, sizeof(IndexEdit)));
}

char *index_edits_format(IndexEdits *edits)
{
    GString *text = g_string_new("");
    ENTRIES_FOREACH (node, edits) {
        const IndexEdit *edit = g_tree_node_value(node);
        g_autofree char *path = g_strescape(g_tree_node_key(node), NULL);
        g_string_append_printf(text, "%c %o %s %s\n", edit->kind, edit->entry.mode, edit->entry.id,
                               path);
    }
    return g_string_free(text, FALSE);
}

IndexEdits *index_edits_parse(const char *text, GError **error)
{
    g_autoptr(IndexEdits) edits = index_edits_new();
    for (Span rest = span_of(text), line; span_take(&rest, '\n', &line);) {
        g_autofree char *copy = span_dup(line);
        g_auto(GStrv) fields = g_strsplit(copy, " ", 4);
        if (g_strv_length(fields) != 4) {
            error_set(error, "the list of unstaged files in Postern's cache is damaged");
            return NULL;
        }
        g_autofree char *path = g_strcompress(fields[3]);
        Entry entry = entry_parse(fields[1], fields[2]);
        index_edits_set(edits, path, (IndexEditKind)fields[0][0], &entry);
    }
    return g_steal_pointer(&edits);
}

/* Copies one directory of the "TREE" extension, and those below it. The id of a directory that
 * has an edit is dropped. `parent` is NULL for the top. */
static bool copy_cached_tree(GString *out, Span *rest, const char *parent, IndexEdits *edits,
                             size_t id_size)
{
    Span name, counts;
    if (!span_take(rest, '\0', &name) || !span_take(rest, '\n', &counts))
        return false;
    g_autofree char *numbers = span_dup(counts), *own = span_dup(name);
    char *after = NULL;
    gint64 entry_count = g_ascii_strtoll(numbers, &after, 10);
    gint64 subtree_count = g_ascii_strtoll(after, NULL, 10);
    size_t stored_size = entry_count < 0 ? 0 : id_size;
    if (rest->len < stored_size)
        return false;

    g_autofree char *path = g_build_path("/", parent ?: "", own, NULL);
    bool is_stale = !parent || entries_find_below(edits, path);
    g_string_append_printf(out, "%s%c%" G_GINT64_FORMAT " %" G_GINT64_FORMAT "\n", own, '\0',
                           is_stale ? -1 : entry_count, subtree_count);
    g_string_append_len(out, rest->data, is_stale ? 0 : (gssize)stored_size);
    *rest = span_skip(*rest, stored_size);
    for (gint64 i = 0; i < subtree_count; i++)
        if (!copy_cached_tree(out, rest, path, edits, id_size))
            return false;
    return true;
}

/* Without the ids of unchanged directories, `git status` would read every tree of HEAD. */
static void append_cached_trees(GString *out, const IndexFile *original, IndexEdits *edits)
{
    Span rest = original->extensions;
    while (rest.len >= EXTENSION_HEADER_SIZE && !span_starts_with(rest, "TREE"))
        rest = span_skip(rest, MIN(rest.len, EXTENSION_HEADER_SIZE + index_word_at(rest.data + 4)));
    if (rest.len < EXTENSION_HEADER_SIZE)
        return;
    size_t start = out->len;
    g_string_append_len(out, rest.data, EXTENSION_HEADER_SIZE);
    rest = span_skip(rest, EXTENSION_HEADER_SIZE);
    if (copy_cached_tree(out, &rest, NULL, edits, index_id_size(original->sha256)))
        index_put_word(out->str + start + 4, (guint32)(out->len - start - EXTENSION_HEADER_SIZE));
    else
        g_string_truncate(out, start);
}

/* `old` is the original index's item at the path, or NULL. */
static void append_edit(GString *out, const char *path, const IndexEdit *edit, const IndexItem *old,
                        bool sha256)
{
    guint8 flags = (edit->kind == INDEX_EDIT_INTENT ? FLAG_INTENT_TO_ADD : 0) |
                   (old && old->sparse ? FLAG_SKIP_WORKTREE : 0);
    size_t start = out->len;
    index_append_entry(out, path, &edit->entry, flags, sha256);
    if (edit->kind == INDEX_EDIT_FILTERED && old && old->mode == edit->entry.mode)
        memcpy(out->str + start, old->fields, AT_ID);
}

GString *index_edits_apply(IndexEdits *edits, const IndexFile *original)
{
    GString *out = g_string_sized_new(g_bytes_get_size(original->bytes));
    g_string_set_size(g_string_append(out, "DIRC"), INDEX_HEADER_SIZE);
    const IndexItem *item = original->items, *end = item + original->count;
    guint32 count = 0;
    for (GTreeNode *node = g_tree_node_first(edits); node || item < end;) {
        int order = !node ? -1 : item == end ? 1 : strcmp(item->path, g_tree_node_key(node));
        if (order < 0) {
            const char *start = (const char *)item->fields;
            size_t size = index_padded((size_t)(item->path - start) + strlen(item->path));
            g_string_append_len(out, start, (gssize)size);
            count++;
            item++;
            continue;
        }
        const IndexEdit *edit = g_tree_node_value(node);
        const IndexItem *old = order == 0 ? item++ : NULL;
        if (edit->entry.mode) {
            append_edit(out, g_tree_node_key(node), edit, old, original->sha256);
            count++;
        }
        node = g_tree_node_next(node);
    }
    index_put_word(out->str + AT_VERSION, 3);
    index_put_word(out->str + AT_COUNT, count);
    append_cached_trees(out, original, edits);
    index_append_checksum(out, original->sha256);
    return out;
}
