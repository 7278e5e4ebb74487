/* `from` is built in three steps:
 *
 *   1. Merge the boundary commits, which are the trusted commits that the run's own are built on.
 *   2. Add the user's commits that those lack. A rebase or an amend takes them along, and a branch
 *      from elsewhere does not. If the run has made each of them again, all of their changes are
 *      added. If not, a file's changes are added only if they bring it nearer to the tip.
 *   3. Add the user's uncommitted work, which git takes along unless the run stashes it. */
#include "change/commits/moves.h"

#include "change/commits/lines.h"

#define MESSAGE "The start of the run, with the commits that it moved to\n"

/* Which of a side's changes are added. */
typedef enum {
    TAKE_ALL,
    TAKE_NEARER,    /* only in files that they bring nearer to the tip */
    TAKE_REMAINING, /* also in each file where the tip has some of their lines */
} Take;

static GString *list(const Merger *merger, const char *const *args, const Moves *moves,
                     GError **error)
{
    g_autoptr(GString) range = g_string_new("");
    g_string_printf(range, "%s\n^%s\n", merger->tip, merger->base);
    for (const char *const *id = moves->trusted; *id; id++)
        g_string_append_printf(range, "^%s\n", *id);
    return git_run(&merger->git, args, span_of_string(range), NULL, error);
}

/* The boundary commits, of which none is an ancestor of another. The user's HEAD stands in for the
 * base, and comes first. */
static char **find_boundaries(const Merger *merger, const Moves *moves, GError **error)
{
    g_autoptr(GString) lines = list(
        merger, GIT_ARGS("rev-list", "--boundary", "--ignore-missing", "--stdin"), moves, error);
    if (!lines)
        return NULL;
    if (lines->len == 0)
        g_string_printf(lines, "-%s\n", merger->tip);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "merge-base", "--independent", NULL);
    bool has_any = false;
    for (Span rest = span_of_string(lines), line; span_take(&rest, '\n', &line);) {
        g_autofree char *id = span_starts_with(line, "-") ? span_dup(span_skip(line, 1)) : NULL;
        const char *boundary = g_strcmp0(id, merger->base) == 0 ? merger->head : id;
        if (boundary)
            g_strv_builder_add(builder, boundary);
        has_any |= boundary != NULL;
    }
    g_auto(GStrv) args = g_strv_builder_end(builder);
    g_autofree char *ids = has_any ? git_line(&merger->git, (const char *const *)args, error)
                                   : g_strdup(merger->head ?: "");
    char **boundaries = ids ? g_strsplit(ids, "\n", -1) : NULL;
    for (char **id = boundaries; id && *id; id++)
        if (g_strcmp0(*id, merger->head) == 0) {
            char *first = boundaries[0];
            boundaries[0] = *id;
            *id = first;
        }
    return boundaries;
}

/* The empty tree if the two share no history. */
static char *find_merge_base(const Merger *merger, const char *a, const char *b)
{
    return git_line(&merger->git, GIT_ARGS("merge-base", a, b), NULL)
               ?: g_strdup(entries_empty_tree(merger->sha256));
}

static bool is_in_tip(const Merger *merger, Take take, const Entry *const versions[3], bool *is_in,
                      GError **error)
{
    g_autoptr(GString) without = merger_read(merger, versions[0], error);
    g_autoptr(GString) with = without ? merger_read(merger, versions[1], error) : NULL;
    g_autoptr(GString) tip = with ? merger_read(merger, versions[2], error) : NULL;
    if (!tip)
        return false;
    Span before = span_of_string(without), after = span_of_string(with), now = span_of_string(tip);
    Remains remains = take == TAKE_REMAINING ? lines_remaining(before, after, now) : (Remains){0};
    *is_in = remains.has_line || remains_are_most(remains) ||
             lines_distance(after, now) <= lines_distance(before, now);
    return true;
}

/* Drops the edits to `commit` that the tip does not have. */
static bool keep_those_in_tip(const Merger *merger, const char *commit, Take take, Entries *edits,
                              GError **error)
{
    g_autoptr(Entries) in_commit = entries_new();
    g_autoptr(Entries) in_tip = entries_new();
    g_autoptr(Entries) all = entries_new();
    entries_add_all(all, edits);
    if (!entries_diff(&merger->git, commit, merger->tip, in_commit, in_tip, error))
        return false;
    ENTRIES_FOREACH (node, all) {
        const char *path = g_tree_node_key(node);
        const Entry *versions[] = {entries_get(in_commit, path), g_tree_node_value(node),
                                   g_tree_lookup(in_tip, path)};
        bool is_in = versions[2] && entry_equal(versions[1], versions[2]);
        if (versions[2] && !is_in && !is_in_tip(merger, take, versions, &is_in, error))
            return false;
        if (!is_in)
            g_tree_remove(edits, path);
    }
    return true;
}

typedef struct {
    const char *merge_base; /* where the side left the history of the commit that it is added to */
    const char *side;
    MergeStyle style;
    Take take;
} Addition;

/* Replaces *commit by one that also has the side's changes. */
static bool add(const Merger *merger, char **commit, const Addition *addition, GError **error)
{
    g_autoptr(Entries) conflicts = entries_new();
    g_autoptr(Entries) in_side = entries_new();
    g_autoptr(Entries) edits = merger_merge_commits(
        merger, addition->merge_base, *commit, addition->side, addition->style, conflicts, error);
    if (!edits || (addition->style == MERGE_THEIRS && g_tree_nnodes(conflicts) > 0 &&
                   !entries_diff(&merger->git, *commit, addition->side, NULL, in_side, error)))
        return false;
    /* Where the side deleted a file that the commit has changed, the tip tells which won. */
    g_autoptr(Entries) deletions = entries_new();
    ENTRIES_FOREACH (node, conflicts) {
        const Entry *entry = g_tree_lookup(in_side, g_tree_node_key(node));
        if (entry)
            entries_set(entry->mode ? edits : deletions, g_tree_node_key(node), entry);
    }
    if (g_tree_nnodes(deletions) > 0 &&
        !keep_those_in_tip(merger, *commit, TAKE_NEARER, deletions, error))
        return false;
    entries_add_all(edits, deletions);
    if (addition->take != TAKE_ALL &&
        !keep_those_in_tip(merger, *commit, addition->take, edits, error))
        return false;
    g_autofree char *before = *commit;
    NewCommit merged = {GIT_ARGS(before, addition->side), .edits = edits,
                        .author = PRIVATE_COMMIT_IDENTITY, .committer = PRIVATE_COMMIT_IDENTITY,
                        .message = span_of(MESSAGE)};
    return (*commit = entries_commit(&merger->git, &merged, error));
}

/* A commit that is made again keeps its author and that date. It also keeps its subject, or else is
 * committed later than it was written. */
static bool has_remade_all(const Merger *merger, const Moves *moves, const char *boundary)
{
    g_autoptr(GString) own = list(
        merger, GIT_ARGS("log", "--format=%at %ae%x09%ct%x09%s", "--ignore-missing", "--stdin"),
        moves, NULL);
    g_autoptr(GHashTable) remade = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (Span rest = own ? span_of_string(own) : span_of(""), line, author, time;
         span_take(&rest, '\n', &line) && span_take(&line, '\t', &author) &&
         span_take(&line, '\t', &time);) {
        bool is_later =
            g_ascii_strtoull(time.data, NULL, 10) > g_ascii_strtoull(author.data, NULL, 10);
        g_hash_table_add(remade, g_strdup_printf("%.*s\t%.*s", (int)author.len, author.data,
                                                 is_later ? 0 : (int)line.len, line.data));
    }
    g_autofree char *users = git_line(&merger->git,
                                      GIT_ARGS("log", "--no-merges", "--format=%at %ae%x09%s",
                                               merger->head, "--not", boundary, "--"),
                                      NULL);
    for (Span rest = span_of(users ?: ""), line; span_take(&rest, '\n', &line);) {
        g_autofree char *whole = span_dup(line);
        g_autofree char *author = g_strndup(whole, strcspn(whole, "\t") + 1);
        if (!g_hash_table_contains(remade, whole) && !g_hash_table_contains(remade, author))
            return false;
    }
    return users && *users;
}

/* A commit with the files of `from`, and with parents that mean nothing. */
static char *gather(const Merger *merger, const Moves *moves, char **boundaries, GError **error)
{
    g_autofree char *commit = g_strdup(boundaries[0]);
    for (char **other = boundaries + 1; *other; other++) {
        g_autofree char *merge_base = find_merge_base(merger, commit, *other);
        if (!add(merger, &commit, &(Addition){merge_base, *other, MERGE_OURS, TAKE_ALL}, error))
            return NULL;
    }
    g_autofree char *merge_base =
        merger->head ? find_merge_base(merger, commit, merger->head) : NULL;
    if (merge_base && !g_str_equal(merge_base, merger->head)) {
        Take take = has_remade_all(merger, moves, commit) ? TAKE_ALL : TAKE_NEARER;
        if (!add(merger, &commit, &(Addition){merge_base, merger->head, MERGE_THEIRS, take}, error))
            return NULL;
    }
    Addition user_edits = {merger_or_empty(merger, merger->head), merger->base, MERGE_THEIRS,
                           moves->is_set_aside ? TAKE_REMAINING : TAKE_ALL};
    if (g_strcmp0(merger->head, merger->base) != 0 && !add(merger, &commit, &user_edits, error))
        return NULL;
    return g_steal_pointer(&commit);
}

/* In a repository with no commit there may be no boundary, and then nothing has moved. */
static Entries *find_edits_to_base(const Merger *merger, const Moves *moves, char **boundaries,
                                   GError **error)
{
    g_autoptr(Entries) edits = entries_new();
    g_autofree char *files = boundaries[0] ? gather(merger, moves, boundaries, error) : NULL;
    return !boundaries[0] ||
                   (files && entries_diff(&merger->git, merger->base, files, NULL, edits, error))
               ? g_steal_pointer(&edits)
               : NULL;
}

bool moves_find_from(const Merger *merger, const Moves *moves, char **from, char **moved_to,
                     GError **error)
{
    g_auto(GStrv) boundaries = find_boundaries(merger, moves, error);
    g_autoptr(Entries) edits =
        boundaries ? find_edits_to_base(merger, moves, boundaries, error) : NULL;
    if (!edits)
        return false;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, merger->base);
    for (char **boundary = boundaries; *boundary; boundary++)
        if (g_strcmp0(*boundary, merger->head) != 0)
            g_strv_builder_add(builder, *boundary);
    g_auto(GStrv) parents = g_strv_builder_end(builder);
    if (!parents[1] && g_tree_nnodes(edits) == 0)
        return true;
    *moved_to = g_tree_nnodes(edits) > 0 ? g_strdup(parents[1]) : NULL;
    NewCommit commit = {(const char *const *)parents, .edits = edits,
                        .author = PRIVATE_COMMIT_IDENTITY, .committer = PRIVATE_COMMIT_IDENTITY,
                        .message = span_of(MESSAGE)};
    return (*from = entries_commit(&merger->git, &commit, error));
}
