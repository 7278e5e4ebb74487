/* Each new commit is compared with its first parent, parents first. A path is the commit's own
 * work unless another parent, the base, or a commit that was amended or rebased has the same
 * thing there. So, by induction, every object that the tip reaches is trusted or is judged here.
 *
 * That leaves one trick: a merge or a reset can bring back a trusted but outdated version. So the
 * change as a whole, from its start to the tip, goes through the rules on paths once more. */
#include "gate/judge.h"

#include "gate/attributes.h"
#include "gate/change_size.h"
#include "gate/leaks.h"
#include "gate/links.h"

typedef struct {
    const JudgeInput *input;
    Leaks *leaks;
    GHashTable *blobs;  /* those whose content has been judged, or was there before */
    GPtrArray *touched; /* of Change: from all commits */
    size_t visited;
    guint commit_count;
    bool illegal;
} Judge;

static bool has(const GitTree *tree, const char *name)
{
    for (size_t i = 0; i < tree->count; i++)
        if (g_ascii_strcasecmp(tree->entries[i].name, name) == 0)
            return true;
    return false;
}

/* Git takes any directory with these entries for a repository (gitrepository-layout(5)), and obeys
 * its config as soon as a command, or a shell prompt, runs in there. */
static bool check_embedded(Judge *judge, const Node *root, Place place, GError **error)
{
    static const char *const parts[] = {"head",  "objects",         "refs", "commondir", "config",
                                        "hooks", "config.worktree", NULL};
    const JudgeInput *input = judge->input;
    g_auto(GStrv) names = g_strsplit(place.path, "/", -1);
    const Node *dir = root;
    for (char **name = names; *name; name++) {
        const GitTree *tree = repo_tree(input->repo, dir, error);
        if (!tree)
            return false;
        g_autofree char *folded = path_fold_name(*name);
        if (dir != root && g_strv_contains(parts, folded) && has(tree, "HEAD") &&
            (has(tree, "commondir") || (has(tree, "objects") && has(tree, "refs"))) &&
            !path_is_unprotected(input->rules, place.path))
            report_add(input->report, CODE_PROTECTED_PATH, place,
                       "part of a directory that git would take for a repository");
        dir = git_tree_find(tree, *name);
    }
    return true;
}

/* The rules that depend on where a thing stands. */
static bool judge_path(Judge *judge, const Node *root, const Change *change, Place place,
                       GError **error)
{
    const JudgeInput *input = judge->input;
    bool is_link = change->new.mode == MODE_LINK;
    PathVerdict verdict =
        path_judge(input->rules, change->path, is_link || change->old.mode == MODE_LINK);
    if (verdict.class != PATH_FREE)
        report_add(input->report,
                   verdict.class == PATH_GITHUB ? CODE_GITHUB_WRITE : CODE_PROTECTED_PATH, place,
                   "changes %s", verdict.what);
    if (verdict.class == PATH_ILLEGAL) {
        judge->illegal |= change->new.mode != MODE_NONE;
        return true;
    }
    if (change->old.mode == MODE_SUBMODULE || change->new.mode == MODE_SUBMODULE)
        report_add(input->report, CODE_UNSUPPORTED, place,
                   "changes a submodule or a nested repository, whose content cannot be judged");
    g_ptr_array_add(judge->touched, g_memdup2(change, sizeof *change + strlen(change->path) + 1));

    return (!attributes_is_file(change->path) ||
            attributes_check_edit(input->repo, root, change, place, input->report, error)) &&
           (!is_link ||
            links_check(input->repo, input->rules, root, place, input->report, error)) &&
           check_embedded(judge, root, place, error);
}

static bool judge_content(Judge *judge, const Change *change, Place place, GError **error)
{
    const JudgeInput *input = judge->input;
    if (!node_is_blob(&change->new) || !oid_table_add(judge->blobs, &change->new.oid))
        return true;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) content =
        repo_read(input->repo, &change->new.oid, "blob", (size_t)input->limits->file_bytes, &cause);
    if (g_error_matches(cause, GATE_REFUSAL, CODE_TOO_LARGE)) {
        report_add_error(input->report, place, cause);
        return true;
    }
    if (!content) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (attributes_is_lfs_pointer(span_of_string(content)))
        report_add(input->report, CODE_UNSUPPORTED, place,
                   "a Git LFS pointer, whose content cannot be judged");
    return leaks_check_content(judge->leaks, span_of_string(content), place, error);
}

static void add_roots(GArray *roots, const GPtrArray *commits, guint first)
{
    for (guint i = first; i < commits->len; i++)
        g_array_append_val(roots, ((const Commit *)commits->pdata[i])->root);
}

/* Fills `others` with the roots, beside the first parent's, that the commit may repeat. */
static GPtrArray *own_changes(Judge *judge, const Commit *commit, GArray *others, GError **error)
{
    const History *history = judge->input->history;
    Diff diff = {.to = commit->root, .others = others};
    for (guint i = 0; i < commit->parents->len; i++) {
        g_autoptr(Commit) parent =
            repo_commit(judge->input->repo, &g_array_index(commit->parents, Oid, i), error);
        if (!parent)
            return NULL;
        if (i == 0)
            diff.from = parent->root;
        else
            g_array_append_val(others, parent->root);
    }
    g_array_append_val(others, history->base->root);
    add_roots(others, history->replaced, 0);
    return diff_trees(judge->input->repo, &diff, &judge->visited, error);
}

static bool judge_commit(Judge *judge, const Commit *commit, GError **error)
{
    repo_trim(judge->input->repo);
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(Node));
    g_autoptr(GPtrArray) changes = own_changes(judge, commit, others, error);
    if (!changes)
        return false;
    bool is_leftover = judge->input->tip_is_leftover && commit->parents->len == 1 &&
                       oid_equal(&commit->oid, &judge->input->history->tip->oid);
    judge->commit_count += changes->len > 0 || !is_leftover;
    /* A file that only moves or changes its mode brings no new content. */
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = changes->pdata[i];
        if (node_is_blob(&change->old))
            oid_table_add(judge->blobs, &change->old.oid);
    }
    leaks_begin(judge->leaks, changes, others);
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = changes->pdata[i];
        Place place = {change->path, .commit = &commit->oid};
        if (!judge_path(judge, &commit->root, change, place, error) ||
            !leaks_check_path(judge->leaks, change, place, error) ||
            !judge_content(judge, change, place, error))
            return false;
    }
    return leaks_check_commit(judge->leaks, &commit->oid, error);
}

static json_t *judge_whole(Judge *judge, GError **error)
{
    const JudgeInput *input = judge->input;
    const History *history = input->history;
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(Node));
    add_roots(others, history->starts, 1);
    g_array_append_val(others, history->base->root);
    Diff diff = {((const Commit *)history->starts->pdata[0])->root, history->tip->root, others,
                 history->imports};
    size_t visited = 0;
    g_autoptr(GPtrArray) changes = diff_trees(input->repo, &diff, &visited, error);
    if (!changes)
        return NULL;

    bool links_changed = false;
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = changes->pdata[i];
        links_changed |= change->old.mode == MODE_LINK || change->new.mode == MODE_LINK;
        if (!judge_path(judge, &diff.to, change, (Place){change->path}, error))
            return NULL;
    }

    if ((links_changed && !links_check_unchanged(input->repo, input->rules, &diff.from, &diff.to,
                                                 input->report, error)) ||
        !attributes_check_paths(input->repo, &history->base->root, judge->touched, input->report,
                                error) ||
        !attributes_check_paths(input->repo, &diff.to, judge->touched, input->report, error))
        return NULL;
    return change_size_measure(input->repo, history, judge->commit_count, changes, input->rules,
                               input->limits, input->report, error);
}

json_t *judge_changes(const JudgeInput *input, bool *keepable, GError **error)
{
    g_autoptr(Leaks) leaks = leaks_new(input->repo, input->history, input->scanner,
                                       (size_t)input->limits->file_bytes, input->report);
    g_autoptr(GHashTable) blobs = oid_table_new(NULL);
    g_autoptr(GPtrArray) touched = g_ptr_array_new_with_free_func(g_free);
    Judge judge = {input, leaks, blobs, touched};
    for (guint i = 0; i < input->history->commits->len; i++)
        if (!judge_commit(&judge, input->history->commits->pdata[i], error))
            return NULL;
    json_t *changes = judge_whole(&judge, error);
    *keepable = !judge.illegal;
    if (judge.illegal)
        report_forbid_force(input->report);
    return changes;
}
