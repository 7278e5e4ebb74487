/* Each commit is made again from its difference to its first parent, with the user's uncommitted
 * edits taken out of every file in that difference (user_edits.h). Four git processes list, read,
 * compare and write all of the commits, so the time is linear in their number. A commit that needs
 * no change keeps its id.
 *
 * A file that cannot be separated from the user's edits stays as it was until a later commit
 * changes it. That is an error only if the tip still has such a file. */
#include "change/commits/replay.h"

#include "change/commits/commit_list.h"
#include "change/commits/user_edits.h"

typedef struct {
    const Merger *merger;
    UserEdits *user_edits;
    GHashTable *replayed; /* a commit's id to its replacement: an id, ":MARK", or "" for none */
    Entries *inseparable; /* the latest version of each file that could not be separated */
    Entries *written;     /* the latest version of each file that a new commit changes */
    Entries *left_out;    /* the user's files that the run had committed; may be NULL */
    GString *stream;      /* for entries_import() */
    unsigned marks;
} Replay;

/* One of the run's commits. */
typedef struct {
    Commit *commit;
    Entries *before; /* these two are the difference to its first parent */
    Entries *after;
} Original;

static void original_clear(Original *original)
{
    g_tree_unref(original->before);
    g_tree_unref(original->after);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Original, original_clear)

/* Takes one commit off the output of `git diff-tree --stdin`. */
static bool take_difference(Span *differences, Original *original, GError **error)
{
    Span id;
    if (!span_take(differences, '\0', &id) || !span_is(id, original->commit->id))
        return fail_git_output(error, "diff-tree");
    return entries_take_diff(differences, original->before, original->after, error);
}

/* The files that the run stopped tracking are in the tip so that apply leaves them on disk. In a
 * history they stay deleted. Returns whether there are any. */
static bool drop_untracked(Original *tip)
{
    Span message = span_of_string(tip->commit->message);
    const char *mark = CHANGE_SET_UNTRACKED_LINE;
    const char *first = memmem(message.data, message.len, mark, strlen(mark));
    if (!first || !span_starts_with(message, CHANGE_SET_LEFTOVER_MESSAGE))
        return false;
    size_t kept_len = (size_t)(first - message.data);
    for (Span rest = span_skip(message, kept_len), line; span_take(&rest, '\n', &line);) {
        g_autofree char *text =
            span_starts_with(line, mark + 1) ? span_dup(span_skip(line, strlen(mark + 1))) : NULL;
        g_autofree char *path = text ? g_strcompress(text) : NULL;
        if (path && !entries_get(tip->before, path)->mode)
            g_tree_remove(tip->after, path);
    }
    g_string_truncate(tip->commit->message, kept_len);
    return true;
}

/* Fills `edits`, and sets *is_altered if they are not the original's. */
static bool separate_files(Replay *replay, const Original *original, Entries *edits,
                           bool *is_altered, GError **error)
{
    ENTRIES_FOREACH (node, original->after) {
        const char *path = g_tree_node_key(node);
        const Entry *entry = g_tree_node_value(node);
        Entry before, after;
        bool was_separated, is_separated;
        if (!user_edits_take_out(replay->user_edits, path, entries_get(original->before, path),
                                 &before, &was_separated, error) ||
            !user_edits_take_out(replay->user_edits, path, entry, &after, &is_separated, error))
            return false;
        bool has_user_edit = !is_separated || !entry_equal(&after, entry);
        *is_altered |= has_user_edit;
        if (has_user_edit && replay->left_out &&
            !g_str_has_prefix(original->commit->message->str, CHANGE_SET_LEFTOVER_MESSAGE))
            entries_set(replay->left_out, path, entry);
        if (!is_separated)
            entries_set(replay->inseparable, path, entry);
        else if (!was_separated || !entry_equal(&before, &after))
            entries_set(edits, path, &after);
    }
    return true;
}

/* A parent that is not the run's stays, and the base gives way to the user's HEAD. */
static const char *replace_parent(Replay *replay, const char *parent, GError **error)
{
    const char *replacement = g_hash_table_lookup(replay->replayed, parent);
    if (replacement)
        return replacement;
    if (!user_edits_except(replay->user_edits, parent, error))
        return NULL;
    g_hash_table_insert(replay->replayed, g_strdup(parent), g_strdup(parent));
    return g_hash_table_lookup(replay->replayed, parent);
}

static bool replay_commit(Replay *replay, Original *original, GError **error)
{
    const Commit *old = original->commit;
    bool is_altered = g_str_equal(old->id, replay->merger->tip) && drop_untracked(original);
    bool starts_empty = false;
    g_autofree const char **parents = g_new0(const char *, g_strv_length(old->parents) + 1);
    for (size_t i = 0, count = 0; old->parents[i]; i++) {
        const char *parent = replace_parent(replay, old->parents[i], error);
        if (!parent)
            return false;
        is_altered |= !g_str_equal(parent, old->parents[i]);
        starts_empty |= i == 0 && !*parent;
        if (*parent && !g_strv_contains(parents, parent))
            parents[count++] = parent;
    }
    g_autoptr(Entries) edits = entries_new();
    bool had_edits = g_tree_nnodes(original->before) > 0;
    if (!separate_files(replay, original, edits, &is_altered, error))
        return false;
    entries_add_all(replay->written, edits);

    char *replacement;
    if (!is_altered) {
        replacement = g_strdup(old->id);
    } else if (had_edits && g_tree_nnodes(edits) == 0 && (!parents[0] || !parents[1])) {
        replacement = g_strdup(parents[0] ?: "");
    } else {
        NewCommit commit = {.parents = parents,
                            .tree = starts_empty ? "" : NULL,
                            .edits = edits,
                            .author = old->author,
                            .committer = old->committer,
                            .message = span_of_string(old->message),
                            .encoding = old->encoding};
        entries_append_commit(replay->stream, &commit, ++replay->marks);
        replacement = g_strdup_printf(":%u", replay->marks);
    }
    g_hash_table_insert(replay->replayed, g_strdup(old->id), replacement);
    return true;
}

static bool replay_commits(Replay *replay, const GPtrArray *commits, GError **error)
{
    g_autoptr(GString) pairs = g_string_new("");
    for (guint i = 0; i < commits->len; i++) {
        const Commit *commit = commits->pdata[i];
        const char *parent = commit->parents[0];
        g_string_append_printf(pairs, "%s%s%s\n", commit->id, parent ? " " : "", parent ?: "");
    }
    g_autoptr(GString) differences = git_run(&replay->merger->git,
                                             GIT_ARGS("diff-tree", "--stdin", "-r", "-z", "--root",
                                                      "--always", "--ignore-submodules=none"),
                                             span_of_string(pairs), NULL, error);
    if (!differences)
        return false;
    Span rest = span_of_string(differences);
    for (guint i = 0; i < commits->len; i++) {
        g_auto(Original) original = {commits->pdata[i], entries_new(), entries_new()};
        if (!take_difference(&rest, &original, error) || !replay_commit(replay, &original, error))
            return false;
    }
    return true;
}

static bool check_separated(const Replay *replay, GError **error)
{
    g_autoptr(Entries) conflicts = entries_new();
    if (!user_edits_find_inseparable(replay->user_edits, replay->inseparable, conflicts, error))
        return false;
    for (char **path = replay->merger->sync ? replay->merger->sync->mixed : NULL; path && *path;
         path++)
        entries_set(conflicts, *path, &(Entry){0});
    user_edits_find_obstacles(replay->user_edits, replay->written, conflicts);
    g_autofree char *names = merger_name_paths(conflicts);
    return g_tree_nnodes(conflicts) == 0 ||
           fail_as(
               ERROR_CONFLICT, error,
               "the change cannot be separated from the uncommitted edits that the run got from "
               "you, in %s\nto take the change together with your edits: postern apply",
               names);
}

/* Returns "" if that leaves no commit at all. */
static char *replay_all(const Merger *merger, Entries *left_out, GError **error)
{
    g_autoptr(UserEdits) user_edits = user_edits_read(merger, error);
    g_autoptr(GPtrArray) commits =
        user_edits ? commit_list_read(&merger->git, merger->tip, GIT_ARGS(merger->from), error)
                   : NULL;
    if (!commits)
        return NULL;
    g_autoptr(GHashTable) replayed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_hash_table_insert(replayed, g_strdup(merger->base), g_strdup(merger->head ?: ""));
    g_autoptr(Entries) inseparable = entries_new();
    g_autoptr(Entries) written = entries_new();
    g_autoptr(GString) stream = g_string_new("");
    Replay replay = {merger, user_edits, replayed, inseparable, written, left_out, stream};
    if (!replay_commits(&replay, commits, error) || !check_separated(&replay, error))
        return NULL;
    const char *tip = g_hash_table_lookup(replayed, merger->tip) ?: merger->tip;
    return tip[0] == ':' ? entries_import(&merger->git, stream,
                                          (unsigned)g_ascii_strtoull(tip + 1, NULL, 10), error)
                         : g_strdup(tip);
}

static bool reaches(const Merger *merger, const char *tip, const char *commit)
{
    return git_run_fds(&merger->git, GIT_ARGS("merge-base", "--is-ancestor", commit, tip), -1, -1,
                       NULL, NULL);
}

static bool is_own(const Merger *merger, const char *commit)
{
    return *commit && !reaches(merger, merger->from, commit);
}

char *replay_on_head(const Merger *merger, Entries *left_out, GError **error)
{
    g_autofree char *tip = replay_all(merger, left_out, error);
    if (!tip || is_own(merger, tip))
        return g_steal_pointer(&tip);
    g_set_error_literal(
        error, POSTERN_ERROR, ERROR_CONFLICT,
        "the run made changes only to work that you had not committed, and such work is never "
        "published\nto take the change, with any commits: postern apply --commits");
    return NULL;
}

char *replay_as_made(const Merger *merger, GError **error)
{
    g_autofree char *ended_on = merger_run_head(merger, error);
    if (!ended_on || g_strcmp0(merger->head, merger->base) == 0 ||
        !reaches(merger, ended_on, merger->base))
        return g_steal_pointer(&ended_on);
    /* The base must enter no history, and the commits of some stored runs sit on it. */
    Merger committed = *merger;
    committed.tip = ended_on;
    return replay_all(&committed, NULL, error);
}

char *replay_for_branch(const Merger *merger, Entries *left_out, GError **error)
{
    g_autofree char *separated = replay_all(merger, left_out, error);
    if (!separated || is_own(merger, separated))
        return g_steal_pointer(&separated);
    g_tree_remove_all(left_out);
    g_autofree char *made = replay_as_made(merger, error);
    if (made && !*made)
        error_set(error,
                  "the run made no commit, and changed only work that you had not committed, so "
                  "there is nothing to put on a branch\nto take its edits: postern apply");
    return made && *made ? g_steal_pointer(&made) : NULL;
}
