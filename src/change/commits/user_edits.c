#include "change/commits/user_edits.h"

#include "change/commits/fuzzy_renames.h"
#include "change/commits/lines.h"
#include "workspace/git/view_info.h"

typedef struct {
    Entry entry;
    bool is_parted;
} Parted;

struct Drafts {
    const Merger *merger;
    const char *head;    /* the user's commit, or the empty tree */
    Entries *committed;  /* what `head` has at each path where there is a draft */
    Entries *on_disk;    /* the drafts in the work tree */
    Entries *staged;     /* the drafts that only the index had */
    GHashTable *blobs;   /* the ids of all drafts */
    GHashTable *renamed; /* where the run moved a draft, to where it was */
    GHashTable *known;   /* of Parted, by memo_key() */
};

void drafts_free(Drafts *drafts)
{
    g_tree_unref(drafts->committed);
    g_tree_unref(drafts->on_disk);
    g_tree_unref(drafts->staged);
    g_hash_table_unref(drafts->blobs);
    g_hash_table_unref(drafts->renamed);
    g_hash_table_unref(drafts->known);
    g_free(drafts);
}

/* Where the file on disk is as committed, the committed entry has to be looked up. */
static bool read_staged(Drafts *drafts, GError **error)
{
    const Merger *merger = drafts->merger;
    g_auto(ViewNotes) notes = {0};
    if (!view_notes_read(&notes, merger->view, error))
        return false;
    g_autoptr(Entries) in_head = NULL;
    ENTRIES_FOREACH (node, notes.unstaged) {
        const char *path = g_tree_node_key(node);
        const IndexEdit *edit = g_tree_node_value(node);
        if (!g_tree_lookup(drafts->committed, path)) {
            if (!in_head && !entries_diff(&merger->git, entries_empty_tree(merger->sha256),
                                          drafts->head, NULL, in_head = entries_new(), error))
                return false;
            entries_set(drafts->committed, path, entries_get(in_head, path));
        }
        if (edit->kind == INDEX_EDIT_PLAIN &&
            !entry_equal(&edit->entry, entries_get(drafts->committed, path)))
            entries_set(drafts->staged, path, &edit->entry);
    }
    return true;
}

/* An empty file says nothing, and a mode is no content. */
static void note_blobs(Drafts *drafts, Entries *versions)
{
    ENTRIES_FOREACH (node, versions) {
        Entry *entry = g_tree_node_value(node);
        if (entry->mode && !entry_is_empty_file(entry) &&
            !g_str_equal(entry->id, entries_get(drafts->committed, g_tree_node_key(node))->id))
            g_hash_table_add(drafts->blobs, entry->id);
    }
}

static bool note_renames(Drafts *drafts, GError **error)
{
    const Merger *merger = drafts->merger;
    g_autoptr(GString) list = merger_list_renames(merger, merger->from, merger->tip, error);
    for (Span rest = list ? span_of_string(list) : span_of(""), status, from, to;
         span_take(&rest, '\0', &status) && span_take(&rest, '\0', &from) &&
         span_take(&rest, '\0', &to);)
        if (g_tree_lookup(drafts->committed, from.data))
            g_hash_table_insert(drafts->renamed, span_dup(to), span_dup(from));
    return list != NULL;
}

/* A draft may have moved if the tip has anything else in its place. That is measured from the base,
 * since `from` may lack a draft that the tip lacks. */
static bool note_lookalikes(Drafts *drafts, GError **error)
{
    const Merger *merger = drafts->merger;
    g_autoptr(Entries) since_base = entries_new();
    g_autoptr(Entries) before = entries_new();
    g_autoptr(Entries) after = entries_new();
    if (!entries_diff(&merger->git, merger->base, merger->tip, NULL, since_base, error) ||
        !entries_diff(&merger->git, merger->from, merger->tip, before, after, error))
        return false;
    g_autoptr(Entries) gone = entries_new();
    g_autoptr(Entries) added = entries_new();
    ENTRIES_FOREACH (node, drafts->on_disk) {
        if (g_tree_lookup(since_base, g_tree_node_key(node)))
            entries_set(gone, g_tree_node_key(node), g_tree_node_value(node));
    }
    ENTRIES_FOREACH (node, after)
        if (!entries_get(before, g_tree_node_key(node))->mode)
            entries_set(added, g_tree_node_key(node), g_tree_node_value(node));
    return lookalikes_find(&merger->git, gone, added, drafts->renamed, error);
}

Drafts *drafts_read(const Merger *merger, GError **error)
{
    g_autoptr(Drafts) drafts = g_new(Drafts, 1);
    *drafts = (Drafts){merger,
                       merger_or_empty(merger, merger->head),
                       entries_new(),
                       entries_new(),
                       entries_new(),
                       g_hash_table_new(g_str_hash, g_str_equal),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    if ((!g_str_equal(drafts->head, merger->base) &&
         !entries_diff(&merger->git, drafts->head, merger->base, drafts->committed, drafts->on_disk,
                       error)) ||
        !read_staged(drafts, error) ||
        (drafts_exist(drafts) && (!note_renames(drafts, error) || !note_lookalikes(drafts, error))))
        return NULL;
    note_blobs(drafts, drafts->on_disk);
    note_blobs(drafts, drafts->staged);
    return g_steal_pointer(&drafts);
}

bool drafts_exist(const Drafts *drafts)
{
    return g_tree_nnodes(drafts->on_disk) + g_tree_nnodes(drafts->staged) > 0;
}

static char *memo_key(const char *path, const Entry *entry)
{
    return g_strdup_printf("%o %s %s", entry->mode, entry->id, path);
}

static void remember(Drafts *drafts, const char *path, const Entry *entry, const Parted *parted)
{
    g_hash_table_insert(drafts->known, memo_key(path, entry), g_memdup2(parted, sizeof *parted));
}

bool drafts_except(Drafts *drafts, const char *commit, GError **error)
{
    g_autoptr(Entries) theirs = entries_new();
    if (!entries_diff(&drafts->merger->git, drafts->head, commit, NULL, theirs, error))
        return false;
    ENTRIES_FOREACH (node, theirs) {
        const Entry *entry = g_tree_node_value(node);
        remember(drafts, g_tree_node_key(node), entry, &(Parted){*entry, true});
    }
    return true;
}

/* Whether the run wrote `later` without the draft, or threw all of the draft away. */
static bool lacks_draft(const Merger *merger, const MergeFile *file, bool *lacks, GError **error)
{
    g_autoptr(GString) draft = merger_read(merger, file->base, error);
    g_autoptr(GString) committed = draft ? merger_read(merger, file->ours, error) : NULL;
    g_autoptr(GString) later = committed ? merger_read(merger, file->theirs, error) : NULL;
    if (!later)
        return false;
    Span old = span_of_string(committed), edited = span_of_string(draft),
         now = span_of_string(later);
    Remains remains = lines_remaining(old, edited, now);
    *lacks = !memchr(now.data, '\0', now.len) && !remains.has_line && !remains_are_most(remains) &&
             lines_distance(old, now) <= lines_distance(edited, now);
    return true;
}

/* Undoes, in parted->entry, the edit that made `draft` of `committed`. */
static bool take_out_one(const Merger *merger, const Entry *committed, const Entry *draft,
                         Parted *parted, GError **error)
{
    Entry later = parted->entry;
    if (!draft || !parted->is_parted || (!draft->mode != !later.mode))
        return true;
    MergeFile file = {draft, committed, &later, MERGE_STRICT};
    if (entry_equal(&later, draft))
        parted->entry = *committed;
    else if (!merger_merge_file(merger, &file, &parted->entry, &parted->is_parted, error))
        return false;
    if (parted->is_parted)
        return true;
    parted->entry = later;
    return lacks_draft(merger, &file, &parted->is_parted, error);
}

static bool part(const Drafts *drafts, const char *path, Parted *parted, GError **error)
{
    const char *source = parted->entry.mode ? g_hash_table_lookup(drafts->renamed, path) : NULL;
    const Entry *committed = entries_get(drafts->committed, source ?: path);
    const Entry *on_disk = g_tree_lookup(drafts->on_disk, source ?: path);
    const Entry *staged = g_tree_lookup(drafts->staged, source ?: path);
    if (source && !committed->mode)
        parted->is_parted = false;
    else if (staged && entry_equal(&parted->entry, staged))
        parted->entry = *committed;
    else if (!take_out_one(drafts->merger, committed, on_disk, parted, error) ||
             !take_out_one(drafts->merger, committed, staged, parted, error))
        return false;
    /* A draft that was copied whole. */
    if (!entry_equal(&parted->entry, committed) &&
        g_hash_table_contains(drafts->blobs, parted->entry.id))
        parted->is_parted = false;
    return true;
}

bool drafts_take_out(Drafts *drafts, const char *path, const Entry *entry, Entry *result,
                     bool *is_parted, GError **error)
{
    g_autofree char *key = memo_key(path, entry);
    const Parted *known = g_hash_table_lookup(drafts->known, key);
    Parted parted = known ? *known : (Parted){*entry, true};
    if (!known && !part(drafts, path, &parted, error))
        return false;
    if (!known)
        remember(drafts, path, entry, &parted);
    *result = parted.entry;
    *is_parted = parted.is_parted;
    return true;
}

void drafts_find_obstacles(const Drafts *drafts, Entries *edits, Entries *conflicts)
{
    ENTRIES_FOREACH (node, drafts->on_disk) {
        const char *path = g_tree_node_key(node);
        if (entries_get(drafts->on_disk, path)->mode)
            continue;
        const char *above = entries_find_above(edits, path);
        if (entries_find_below(edits, path) || (above && entries_get(edits, above)->mode))
            entries_set(conflicts, path, entries_get(drafts->committed, path));
    }
}
