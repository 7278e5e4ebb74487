/* The user's edit of a file is undone by a three-way merge: the user's version is the ancestor, and
 * the two sides are the committed version and the run's. If that conflicts, the run changed lines
 * at or beside the user's, and the file is inseparable, unless the run's version has none of the
 * user's lines at all. A file that only the user had is inseparable wherever the run moved or
 * copied it. */
#include "change/commits/user_edits.h"

#include "change/commits/fuzzy_renames.h"
#include "change/commits/lines.h"
#include "change/commits/versions.h"
#include "workspace/git/view_info.h"

typedef struct {
    Entry entry;
    bool is_separated;
} Separated;

struct UserEdits {
    const Merger *merger;
    const char *head;    /* the user's commit, or the empty tree */
    Entries *committed;  /* what `head` has at each path that the user edited */
    Entries *on_disk;    /* the user's versions in the work tree */
    Entries *staged;     /* the user's versions that only the index had */
    GHashTable *blobs;   /* the ids of all those versions */
    GHashTable *renamed; /* the new path of each file that the run moved, to its old one */
    GHashTable *known;   /* of Separated, by memo_key() */
    /* What differs between `from` and the tip; empty if the user had no edits. */
    Entries *in_tip;
    Versions *earlier; /* versions that the run was given, and that the user has changed since */
};

void user_edits_free(UserEdits *user_edits)
{
    g_tree_unref(user_edits->committed);
    g_tree_unref(user_edits->on_disk);
    g_tree_unref(user_edits->staged);
    g_hash_table_unref(user_edits->blobs);
    g_hash_table_unref(user_edits->renamed);
    g_hash_table_unref(user_edits->known);
    g_tree_unref(user_edits->in_tip);
    g_clear_pointer(&user_edits->earlier, g_hash_table_unref);
    g_free(user_edits);
}

/* Where the file on disk is as committed, the committed entry has to be looked up. *in_head has all
 * of the user's commit, once that is needed. */
static bool note_committed(UserEdits *user_edits, const char *path, Entries **in_head,
                           GError **error)
{
    const Merger *merger = user_edits->merger;
    if (g_tree_lookup(user_edits->committed, path))
        return true;
    if (!*in_head && !entries_diff(&merger->git, entries_empty_tree(merger->sha256),
                                   user_edits->head, NULL, *in_head = entries_new(), error))
        return false;
    entries_set(user_edits->committed, path, entries_get(*in_head, path));
    return true;
}

/* Reads the user's versions that are not on disk: those that were staged, and the earlier ones. */
static bool read_other_versions(UserEdits *user_edits, GError **error)
{
    const Merger *merger = user_edits->merger;
    g_auto(ViewInfo) info = {0};
    if (!view_info_read(&info, merger->view, error) ||
        !(user_edits->earlier =
              versions_read(merger, merger->sync ? merger->sync->earlier : NULL, error)))
        return false;
    g_autoptr(Entries) in_head = NULL;
    ENTRIES_FOREACH (node, info.unstaged) {
        const char *path = g_tree_node_key(node);
        const IndexEdit *edit = g_tree_node_value(node);
        if (!note_committed(user_edits, path, &in_head, error))
            return false;
        if (edit->kind == INDEX_EDIT_PLAIN &&
            !entry_equal(&edit->entry, entries_get(user_edits->committed, path)))
            entries_set(user_edits->staged, path, &edit->entry);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, user_edits->earlier);
    for (void *path; g_hash_table_iter_next(&each, &path, NULL);)
        if (!note_committed(user_edits, path, &in_head, error))
            return false;
    return true;
}

/* Notes the blobs that only the user had. An empty file or a mere change of mode does not count. */
static void note_blobs(UserEdits *user_edits, Entries *versions)
{
    ENTRIES_FOREACH (node, versions) {
        Entry *entry = g_tree_node_value(node);
        if (entry->mode && !entry_is_empty_file(entry) &&
            !g_str_equal(entry->id, entries_get(user_edits->committed, g_tree_node_key(node))->id))
            g_hash_table_add(user_edits->blobs, entry->id);
    }
}

static bool note_renames(UserEdits *user_edits, GError **error)
{
    const Merger *merger = user_edits->merger;
    g_autoptr(GString) list = merger_list_renames(merger, merger->from, merger->tip, error);
    for (Span rest = list ? span_of_string(list) : span_of(""), status, from, to;
         span_take(&rest, '\0', &status) && span_take(&rest, '\0', &from) &&
         span_take(&rest, '\0', &to);)
        if (g_tree_lookup(user_edits->committed, from.data))
            g_hash_table_insert(user_edits->renamed, span_dup(to), span_dup(from));
    return list != NULL;
}

/* A file of the user's may have moved if the tip has anything else at its path. That is measured
 * from the base, since `from` may lack a file that the tip lacks. */
static bool note_fuzzy_renames(UserEdits *user_edits, GError **error)
{
    const Merger *merger = user_edits->merger;
    bool has_moved = !g_str_equal(merger->from, merger->base);
    g_autoptr(Entries) since_base = has_moved ? entries_new() : g_tree_ref(user_edits->in_tip);
    g_autoptr(Entries) before = entries_new();
    if (!entries_diff(&merger->git, merger->from, merger->tip, before, user_edits->in_tip, error) ||
        (has_moved &&
         !entries_diff(&merger->git, merger->base, merger->tip, NULL, since_base, error)))
        return false;
    g_autoptr(Entries) gone = entries_new();
    g_autoptr(Entries) added = entries_new();
    ENTRIES_FOREACH (node, user_edits->on_disk) {
        if (g_tree_lookup(since_base, g_tree_node_key(node)))
            entries_set(gone, g_tree_node_key(node), g_tree_node_value(node));
    }
    ENTRIES_FOREACH (node, user_edits->in_tip)
        if (!entries_get(before, g_tree_node_key(node))->mode)
            entries_set(added, g_tree_node_key(node), g_tree_node_value(node));
    return fuzzy_renames_find(&merger->git, gone, added, user_edits->renamed, error);
}

UserEdits *user_edits_read(const Merger *merger, GError **error)
{
    g_autoptr(UserEdits) user_edits = g_new(UserEdits, 1);
    *user_edits = (UserEdits){merger,
                              merger_or_empty(merger, merger->head),
                              entries_new(),
                              entries_new(),
                              entries_new(),
                              g_hash_table_new(g_str_hash, g_str_equal),
                              g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                              g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                              entries_new()};
    if ((!g_str_equal(user_edits->head, merger->base) &&
         !entries_diff(&merger->git, user_edits->head, merger->base, user_edits->committed,
                       user_edits->on_disk, error)) ||
        !read_other_versions(user_edits, error) ||
        (user_edits_exist(user_edits) &&
         (!note_renames(user_edits, error) || !note_fuzzy_renames(user_edits, error))))
        return NULL;
    note_blobs(user_edits, user_edits->on_disk);
    note_blobs(user_edits, user_edits->staged);
    return g_steal_pointer(&user_edits);
}

bool user_edits_exist(const UserEdits *user_edits)
{
    return g_tree_nnodes(user_edits->on_disk) + g_tree_nnodes(user_edits->staged) > 0 ||
           g_hash_table_size(user_edits->earlier) > 0;
}

static char *memo_key(const char *path, const Entry *entry)
{
    return g_strdup_printf("%o %s %s", entry->mode, entry->id, path);
}

static void remember(UserEdits *user_edits, const char *path, const Entry *entry,
                     const Separated *separated)
{
    g_hash_table_insert(user_edits->known, memo_key(path, entry),
                        g_memdup2(separated, sizeof *separated));
}

bool user_edits_except(UserEdits *user_edits, const char *commit, GError **error)
{
    g_autoptr(Entries) theirs = entries_new();
    if (!entries_diff(&user_edits->merger->git, user_edits->head, commit, NULL, theirs, error))
        return false;
    ENTRIES_FOREACH (node, theirs) {
        const Entry *entry = g_tree_node_value(node);
        remember(user_edits, g_tree_node_key(node), entry, &(Separated){*entry, true});
    }
    return true;
}

/* Whether the run wrote its version without the user's edit, or threw all of that edit away. */
static bool lacks_user_edit(const Merger *merger, const MergeFile *file, bool *lacks,
                            GError **error)
{
    g_autoptr(GString) user_version = merger_read(merger, file->base, error);
    g_autoptr(GString) committed = user_version ? merger_read(merger, file->ours, error) : NULL;
    g_autoptr(GString) later = committed ? merger_read(merger, file->theirs, error) : NULL;
    if (!later)
        return false;
    Span old = span_of_string(committed), edited = span_of_string(user_version),
         now = span_of_string(later);
    Remains remains = lines_remaining(old, edited, now);
    *lacks = !memchr(now.data, '\0', now.len) && !remains.has_line && !remains_are_most(remains) &&
             lines_distance(old, now) <= lines_distance(edited, now);
    return true;
}

/* Undoes, in separated->entry, the edit that turned `committed` into `user_version`. */
static bool take_out_one(const Merger *merger, const Entry *committed, const Entry *user_version,
                         Separated *separated, GError **error)
{
    Entry later = separated->entry;
    if (!user_version || !separated->is_separated || (!user_version->mode != !later.mode))
        return true;
    MergeFile file = {user_version, committed, &later, MERGE_STRICT};
    if (entry_equal(&later, user_version))
        separated->entry = *committed;
    else if (!merger_merge_file(merger, &file, &separated->entry, &separated->is_separated, error))
        return false;
    if (separated->is_separated)
        return true;
    separated->entry = later;
    return lacks_user_edit(merger, &file, &separated->is_separated, error);
}

static bool separate(const UserEdits *user_edits, const char *path, Separated *separated,
                     GError **error)
{
    const char *source =
        separated->entry.mode ? g_hash_table_lookup(user_edits->renamed, path) : NULL;
    const Entry *committed = entries_get(user_edits->committed, source ?: path);
    const Entry *on_disk = g_tree_lookup(user_edits->on_disk, source ?: path);
    const Entry *staged = g_tree_lookup(user_edits->staged, source ?: path);
    if (source && !committed->mode)
        separated->is_separated = false;
    else if ((staged && entry_equal(&separated->entry, staged)) ||
             versions_have(user_edits->earlier, source ?: path, &separated->entry))
        separated->entry = *committed;
    else if (!take_out_one(user_edits->merger, committed, on_disk, separated, error) ||
             !take_out_one(user_edits->merger, committed, staged, separated, error))
        return false;
    bool has_earlier_line = false;
    if (separated->is_separated &&
        !versions_find_line(user_edits->merger, user_edits->earlier, source ?: path, committed,
                            &separated->entry, &has_earlier_line, error))
        return false;
    /* The run may also have copied one of the user's files whole. */
    if (has_earlier_line || (!entry_equal(&separated->entry, committed) &&
                             g_hash_table_contains(user_edits->blobs, separated->entry.id)))
        separated->is_separated = false;
    return true;
}

bool user_edits_take_out(UserEdits *user_edits, const char *path, const Entry *entry, Entry *result,
                         bool *is_separated, GError **error)
{
    g_autofree char *key = memo_key(path, entry);
    const Separated *known = g_hash_table_lookup(user_edits->known, key);
    Separated separated = known ? *known : (Separated){*entry, true};
    if (!known && !separate(user_edits, path, &separated, error))
        return false;
    if (!known)
        remember(user_edits, path, entry, &separated);
    *result = separated.entry;
    *is_separated = separated.is_separated;
    return true;
}

bool user_edits_find_inseparable(UserEdits *user_edits, Entries *paths, Entries *conflicts,
                                 GError **error)
{
    ENTRIES_FOREACH (node, paths) {
        const char *path = g_tree_node_key(node);
        const Entry *in_tip = g_tree_lookup(user_edits->in_tip, path);
        Entry result;
        bool is_separated = true;
        if (in_tip && !user_edits_take_out(user_edits, path, in_tip, &result, &is_separated, error))
            return false;
        if (!is_separated)
            entries_set(conflicts, path, in_tip);
    }
    return true;
}

void user_edits_find_obstacles(const UserEdits *user_edits, Entries *edits, Entries *conflicts)
{
    ENTRIES_FOREACH (node, user_edits->on_disk) {
        const char *path = g_tree_node_key(node);
        if (entries_get(user_edits->on_disk, path)->mode)
            continue;
        const char *above = entries_find_above(edits, path);
        if (entries_find_below(edits, path) || (above && entries_get(edits, above)->mode))
            entries_set(conflicts, path, entries_get(user_edits->committed, path));
    }
}
