/* If the run started from uncommitted edits, its commits sit on the commit that holds them. Each is
 * then made again on HEAD: the change from the base to that commit is merged into HEAD's tree. */
#include "workspace/replay.h"

typedef struct {
    const Merger *merger;
    char *head_tree;    /* "" if there was no commit */
    Entries *in_head;   /* what HEAD has where the base differs from it; NULL if there is no HEAD */
    GHashTable *drafts; /* the ids of the blobs that the user had not committed */
    GHashTable *replayed; /* a commit's id to its replacement's; "" for none */
} Replay;

/* A file of HEAD's that the user had removed is still there, and may be in the way. */
static void find_obstacles(const Replay *replay, Entries *edits, Entries *conflicts)
{
    ENTRIES_FOREACH (node, replay->in_head) {
        const char *path = g_tree_node_key(node);
        if (!entries_get(replay->in_head, path)->mode)
            continue;
        const char *above = entries_find_above(edits, path);
        if (entries_find_below(edits, path) || (above && entries_get(edits, above)->mode))
            entries_set(conflicts, path, g_tree_node_value(node));
    }
}

/* The user's uncommitted files, which the run has copied whole or moved. */
static bool find_drafts(const Replay *replay, const char *commit, Entries *edits,
                        Entries *conflicts, GError **error)
{
    ENTRIES_FOREACH (node, edits)
        if (g_hash_table_contains(replay->drafts, ((Entry *)g_tree_node_value(node))->id))
            entries_set(conflicts, g_tree_node_key(node), g_tree_node_value(node));
    g_autoptr(GString) list =
        merger_list_renames(replay->merger, replay->merger->base, commit, error);
    for (Span rest = list ? span_of_string(list) : span_of(""), status, from, to;
         span_take(&rest, '\0', &status) && span_take(&rest, '\0', &from) &&
         span_take(&rest, '\0', &to);) {
        const Entry *had = replay->in_head ? g_tree_lookup(replay->in_head, from.data) : NULL;
        if (!replay->in_head || (had && !had->mode))
            entries_set(conflicts, to.data, &(Entry){0});
    }
    return list != NULL;
}

/* An empty file says nothing, and a mode is no content. */
static GHashTable *list_drafts(Entries *in_head, Entries *in_base)
{
    GHashTable *drafts = g_hash_table_new(g_str_hash, g_str_equal);
    ENTRIES_FOREACH (node, in_base) {
        Entry *entry = g_tree_node_value(node);
        if (entry->mode && !g_str_has_prefix(entry->id, "e69de29bb2d1d643") &&
            !g_str_has_prefix(entry->id, "473a0f4c3be8a936") &&
            !g_str_equal(entry->id, entries_get(in_head, g_tree_node_key(node))->id))
            g_hash_table_add(drafts, entry->id);
    }
    return drafts;
}

static Entries *merge_onto_head(const Replay *replay, const char *commit, Entries *conflicts,
                                GError **error)
{
    const Merger *merger = replay->merger;
    g_autoptr(Entries) base = entries_new();
    g_autoptr(Entries) ours = entries_new();
    g_autoptr(Entries) theirs = entries_new();
    if (!entries_diff(&merger->git, merger->base, commit, base, theirs, error))
        return NULL;
    if (replay->in_head)
        ENTRIES_FOREACH (node, base)
            entries_set(ours, g_tree_node_key(node),
                        g_tree_lookup(replay->in_head, g_tree_node_key(node))
                            ?: g_tree_node_value(node));
    g_autoptr(Entries) edits = merger_merge(
        merger, &(MergeSides){base, ours, theirs, merger->base, commit}, conflicts, error);
    if (edits && replay->in_head)
        find_obstacles(replay, edits, conflicts);
    return edits && find_drafts(replay, commit, edits, conflicts, error) ? g_steal_pointer(&edits)
                                                                         : NULL;
}

/* With the author, committer and message of `original`. */
static char *commit_like(const Replay *replay, const char *original, const char *const *parents,
                         Entries *edits, GError **error)
{
    const Git *git = &replay->merger->git;
    g_autoptr(GString) text =
        git_run(git, GIT_ARGS("cat-file", "commit", original), span_of(""), NULL, error);
    if (!text)
        return NULL;
    g_autofree char *author = NULL, *committer = NULL, *encoding = NULL;
    Span rest = span_of_string(text), line, name;
    while (span_take(&rest, '\n', &line) && span_take(&line, ' ', &name)) {
        if (span_is(name, "author") && !author)
            author = span_dup(line);
        else if (span_is(name, "committer") && !committer)
            committer = span_dup(line);
        else if (span_is(name, "encoding") && !encoding)
            encoding = span_dup(line);
    }
    NewCommit commit = {.parents = parents,
                        .tree = replay->head_tree,
                        .edits = edits,
                        .author = author ?: "",
                        .committer = committer ?: "",
                        .message = rest,
                        .encoding = encoding};
    return entries_commit(git, &commit, error);
}

/* `ids` is a commit and its parents. */
static bool replay_commit(Replay *replay, char **ids, GError **error)
{
    /* A parent that does not descend from the base is left out: it may be the base amended. */
    g_autofree const char **parents = g_new0(const char *, g_strv_length(ids) + 1);
    for (size_t i = 1, count = 0; ids[i]; i++) {
        const char *parent = g_hash_table_lookup(replay->replayed, ids[i]);
        if (parent && *parent && !g_strv_contains(parents, parent))
            parents[count++] = parent;
    }
    g_autoptr(Entries) conflicts = entries_new();
    g_autoptr(Entries) edits = merge_onto_head(replay, ids[0], conflicts, error);
    if (!edits)
        return false;
    bool clean = g_tree_nnodes(conflicts) == 0;
    if (!clean && g_str_equal(ids[0], replay->merger->tip))
        return merger_fail(conflicts,
                           "the change cannot be parted from the edits that you had not "
                           "committed when the run began, in",
                           error);
    /* An earlier commit that conflicts is folded into the next. */
    char *id =
        clean ? commit_like(replay, ids[0], parents, edits, error) : g_strdup(parents[0] ?: "");
    if (id)
        g_hash_table_insert(replay->replayed, g_strdup(ids[0]), id);
    return id != NULL;
}

char *replay_on_head(const Merger *merger, GError **error)
{
    if (g_strcmp0(merger->head, merger->base) == 0)
        return g_strdup(merger->tip);
    const Git *git = &merger->git;
    g_autofree char *tree_name = g_strconcat(merger->head ?: "", "^{tree}", NULL);
    g_autofree char *tree =
        merger->head ? git_line(git, GIT_ARGS("rev-parse", tree_name), error) : g_strdup("");
    g_autoptr(Entries) in_base = entries_new();
    g_autoptr(Entries) in_head = entries_new();
    if (!tree ||
        (merger->head && !entries_diff(git, merger->head, merger->base, in_head, in_base, error)))
        return NULL;
    g_autofree char *range = g_strconcat(merger->base, "..", merger->tip, NULL);
    g_autofree char *list = git_line(
        git,
        GIT_ARGS("rev-list", "--reverse", "--topo-order", "--ancestry-path", "--parents", range),
        error);
    if (!list)
        return NULL;

    g_autoptr(GHashTable) replayed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_hash_table_insert(replayed, g_strdup(merger->base), g_strdup(merger->head ?: ""));
    g_autoptr(GHashTable) drafts = list_drafts(in_head, in_base);
    Replay replay = {merger, tree, merger->head ? in_head : NULL, drafts, replayed};
    g_auto(GStrv) lines = g_strsplit(list, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) ids = g_strsplit(*line, " ", -1);
        if (!replay_commit(&replay, ids, error))
            return NULL;
    }
    char *tip = g_strdup(g_hash_table_lookup(replayed, merger->tip));
    if (!tip)
        error_set(error, "the change does not descend from the commit that the run started from");
    return tip;
}
