#include "change/work_tree/rebase.h"

#include "change/commits/commit_list.h"
#include "change/commits/replay.h"
#include "change/commits/signing.h"
#include "workspace/git/bare.h"
#include "workspace/git/view_info.h"

#include <sys/stat.h>

typedef struct {
    const Merger *merger;
    const char *command;
    const char *onto; /* NULL before the first commit */
    bool may_rewrite;
} Rebase;

static bool borrow_objects(const Merger *merger, const Repository *repository, GError **error)
{
    static const char name[] = "objects/info/alternates";
    g_autofree char *before = NULL;
    if (!bare_read(merger->git_dir, name, &before, error))
        return false;
    g_autofree char *quoted = bare_quote(repository->objects_dir);
    g_autofree char *after = g_strconcat(before ?: "", quoted, "\n", NULL);
    return bare_write(BARE_DIR(merger->git_dir), name, after, error);
}

/* Removes from `own` the commits that an earlier apply put on the branch. That apply may have
 * rebased or signed them, which keeps their author, date and message. */
static bool drop_delivered(const Rebase *rebase, GPtrArray *own, GError **error)
{
    const Merger *merger = rebase->merger;
    if (!rebase->onto)
        return true;
    const Commit *last = own->pdata[own->len - 1];
    g_autoptr(GPtrArray) since =
        commit_list_read(&merger->git, rebase->onto, GIT_ARGS(merger->from, last->id), error);
    for (guint i = 0; since && i < since->len; i++) {
        const Commit *had = since->pdata[i];
        for (guint k = 0; k < own->len; k++) {
            const Commit *commit = own->pdata[k];
            if (g_str_equal(had->author, commit->author) &&
                g_string_equal(had->message, commit->message)) {
                g_ptr_array_remove_index(own, k);
                break;
            }
        }
    }
    return since != NULL;
}

/* Whether the commits descend from the branch, and bring nobody else's with them. */
static bool sit_on_branch(const Rebase *rebase, const GPtrArray *own)
{
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < own->len; i++) {
        const Commit *commit = own->pdata[i];
        if (!commit->parents[0] && rebase->onto)
            return false;
        for (char **parent = commit->parents; *parent; parent++)
            if (g_strcmp0(*parent, rebase->onto) != 0 && !g_hash_table_contains(ids, *parent))
                return false;
        g_hash_table_add(ids, commit->id);
    }
    return true;
}

/* Adds to `conflicts` the paths that changed although `edits` do not list them. That happens when a
 * file takes the place of a directory, or the other way round. */
static bool find_displaced(const Merger *merger, const char *before, const char *after,
                           Entries *edits, Entries *conflicts, GError **error)
{
    if (!entries_diff(&merger->git, before, after, NULL, conflicts, error))
        return false;
    ENTRIES_FOREACH (node, edits)
        g_tree_remove(conflicts, g_tree_node_key(node));
    return true;
}

/* Cherry-picks `commit` onto *top, and advances *top. As in git's rebase, a merge is left out, and
 * so is a commit that becomes empty. */
static bool pick(const Rebase *rebase, const Commit *commit, char **top, int *count, GError **error)
{
    const Merger *merger = rebase->merger;
    const char *parent = commit->parents[0];
    const char *ours = merger_or_empty(merger, *top);
    if (parent && commit->parents[1])
        return true;
    g_autoptr(Entries) conflicts = entries_new();
    g_autoptr(Entries) edits = merger_merge_commits(merger, merger_or_empty(merger, parent), ours,
                                                    commit->id, MERGE_STRICT, conflicts, error);
    if (!edits)
        return false;
    g_autofree char *made = NULL;
    if (g_tree_nnodes(conflicts) == 0 && g_tree_nnodes(edits) > 0) {
        NewCommit again = {.parents = GIT_ARGS(*top),
                           .edits = edits,
                           .author = commit->author,
                           .committer = commit->committer,
                           .message = span_of_string(commit->message),
                           .encoding = commit->encoding};
        if (!(made = entries_commit(&merger->git, &again, error)) ||
            !find_displaced(merger, ours, made, edits, conflicts, error))
            return false;
    }
    if (g_tree_nnodes(conflicts) > 0) {
        g_autofree char *names = merger_name_paths(conflicts);
        return fail_as(ERROR_CONFLICT, error,
                       "the run's commits conflict with those on your branch: %s\n"
                       "nothing was changed; to rebase them yourself: %s --branch NAME",
                       names, rebase->command);
    }
    if (made) {
        g_free(*top);
        *top = g_steal_pointer(&made);
        ++*count;
    }
    return true;
}

/* Whether the run went back in the history of the branch, which has not moved since, and has all of
 * the later commits' changes in commits of its own. */
static bool has_rewritten(const Rebase *rebase)
{
    const Merger *merger = rebase->merger;
    if (!rebase->onto || g_strcmp0(rebase->onto, merger->head) != 0 ||
        g_str_equal(merger->from, merger->base))
        return false;
    g_autoptr(Entries) moved = entries_new();
    g_autofree char *parents = g_strconcat(merger->from, "^@", NULL);
    g_autofree char *foreign = git_line(
        &merger->git, GIT_ARGS("rev-list", "-1", parents, "--not", merger->base, "--"), NULL);
    g_autofree char *replaced = git_line(
        &merger->git, GIT_ARGS("rev-list", "-1", rebase->onto, "--not", merger->tip, "--"), NULL);
    return foreign && !*foreign && replaced && *replaced &&
           entries_diff(&merger->git, merger->base, merger->from, NULL, moved, NULL) &&
           g_tree_nnodes(moved) == 0;
}

/* *top is where the branch is to go. */
static bool place_commits(const Rebase *rebase, const char *tip, char **top, int *count,
                          GError **error)
{
    const Merger *merger = rebase->merger;
    g_autoptr(GPtrArray) own =
        commit_list_read(&merger->git, tip, GIT_ARGS(merger->from, rebase->onto), error);
    if (!own || own->len == 0)
        return own != NULL;
    guint all = own->len;
    if (!drop_delivered(rebase, own, error))
        return false;
    bool rewrites = own->len == all && has_rewritten(rebase);
    if (rewrites && !rebase->may_rewrite)
        return fail_as(
            ERROR_CONFLICT, error,
            "the run rewrote commits of yours\nnothing was changed; choose one of these:\n"
            "  %s --commits --force   to replace yours with the run's\n"
            "  %s --branch NAME       to put the run's on a new branch\n"
            "  %s                     to take only its edits",
            rebase->command, rebase->command, rebase->command);
    if (rewrites || (own->len == all && sit_on_branch(rebase, own))) {
        *top = g_strdup(tip);
        *count = (int)all;
        return true;
    }
    *top = g_strdup(rebase->onto);
    for (guint i = 0; i < own->len; i++)
        if (!pick(rebase, own->pdata[i], top, count, error))
            return false;
    return *count > 0 || own->len < all ||
           fail_as(ERROR_CONFLICT, error,
                   "the run's commits are only merges, or changes that your branch already has\n"
                   "nothing was changed; to get them with their history: %s --branch NAME",
                   rebase->command);
}

/* The ids of the blobs that the new commits hold. */
static GString *list_committed(const Rebase *rebase, const char *top, GError **error)
{
    return git_run(&rebase->merger->git,
                   GIT_ARGS("rev-list", "--objects", "--no-object-names", top, "--not",
                            merger_or_empty(rebase->merger, rebase->onto), "--"),
                   span_of(""), NULL, error);
}

/* What is staged stays staged, on top of the new commits. Where the two conflict, the commits win
 * only if one of them holds the staged version, or the run started with it and staged over it. */
static bool plan_index(const Rebase *rebase, const Repository *repository, BranchMove *move,
                       GError **error)
{
    const Merger *merger = rebase->merger;
    const char *onto = merger_or_empty(merger, rebase->onto);
    g_autoptr(Entries) before = entries_new();
    g_autoptr(Entries) after = entries_new();
    g_autoptr(Entries) uncommitted = entries_new();
    g_autoptr(Entries) conflicts = entries_new();
    g_autoptr(GString) committed = list_committed(rebase, move->new_id, error);
    g_auto(ViewInfo) info = {0};
    if (!committed || !view_info_read(&info, merger->view, error) ||
        !entries_diff(&merger->git, onto, move->new_id, before, after, error) ||
        !entries_diff(&merger->git, onto, merger->base, NULL, uncommitted, error) ||
        !(move->old_index = branch_move_read_index(repository, after, error)))
        return false;
    MergeSides sides = {before, move->old_index, after, onto, move->new_id, MERGE_STRICT};
    if (!(move->new_index = merger_merge(merger, &sides, conflicts, error)))
        return false;
    g_autoptr(Entries) lost = entries_new();
    ENTRIES_FOREACH (node, conflicts) {
        const char *path = g_tree_node_key(node);
        const Entry *staged = entries_get(move->old_index, path);
        const IndexEdit *given = g_tree_lookup(info.unstaged, path);
        bool is_safe = !staged->mode || entry_is_empty_file(staged) ||
                       strstr(committed->str, staged->id) ||
                       entry_equal(staged, given ? &given->entry : entries_get(uncommitted, path));
        entries_set(is_safe ? move->new_index : lost, path, entries_get(after, path));
    }
    g_autofree char *names = merger_name_paths(lost);
    return g_tree_nnodes(lost) == 0 ||
           fail_as(ERROR_CONFLICT, error,
                   "the run's commits conflict with what you have staged: %s\n"
                   "nothing was changed; commit or unstage that, or use %s --branch NAME",
                   names, rebase->command);
}

static bool send_objects(const Merger *merger, const Repository *repository, const BranchMove *move,
                         GError **error)
{
    g_autoptr(GString) revisions = g_string_new(NULL);
    g_string_printf(revisions, "%s\n^%s\n", move->new_id, merger_or_empty(merger, move->old_id));
    ENTRIES_FOREACH (node, move->new_index) {
        const Entry *entry = g_tree_node_value(node);
        if (S_ISREG(entry->mode))
            g_string_append_printf(revisions, "%s\n", entry->id);
    }
    Git user = repository_git(repository->root);
    return merger_send_objects(merger, &user, revisions->str, error);
}

bool rebase_plan(const Merger *merger, const Repository *repository, const char *command,
                 bool may_rewrite, BranchMove *move, int *count, GError **error)
{
    g_autofree char *tip = replay_as_made(merger, error), *top = NULL;
    if (!tip || !branch_move_begin(move, repository, error) ||
        !borrow_objects(merger, repository, error))
        return false;
    Rebase rebase = {merger, command, move->old_id, may_rewrite};
    if (*tip && !place_commits(&rebase, tip, &top, count, error))
        return false;
    if (*count == 0) {
        g_clear_pointer(&move->ref, g_free);
        return true;
    }
    Signing signing = {repository->root, &merger->git, top, GIT_ARGS(move->old_id)};
    return (move->new_id = signing_sign(&signing, error)) &&
           plan_index(&rebase, repository, move, error) &&
           send_objects(merger, repository, move, error);
}
