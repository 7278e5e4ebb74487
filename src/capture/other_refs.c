#include "capture/other_refs.h"

#include "capture/sizes.h"
#include "workspace/git/linked_worktree.h"

enum {
    SHORT_ID_LEN = 10
};

/* A stash is a commit of the tracked files, whose parents are HEAD, the index, and perhaps a commit
 * of the untracked files (git-stash(1)). */
static bool read_stash(const Context *context, const char *id, Result *result)
{
    g_autofree char *line = git_line(&context->git, GIT_ARGS("log", "-1", "--format=%P", id), NULL);
    g_auto(GStrv) parents = g_strsplit(line ?: "", " ", -1);
    g_autoptr(Entries) edits = entries_new();
    if (g_strv_length(parents) < 2 ||
        !entries_diff(&context->git, parents[0], id, NULL, edits, NULL) ||
        (parents[2] && !entries_diff(&context->git, entries_empty_tree(context->sha256), parents[2],
                                     NULL, edits, NULL)))
        return false;
    g_autoptr(GArray) versions = g_array_new(FALSE, FALSE, sizeof(FileVersion));
    ENTRIES_FOREACH (node, edits)
        g_array_append_vals(
            versions, &(FileVersion){g_tree_node_key(node), *(Entry *)g_tree_node_value(node)}, 1);
    if (!sizes_find_in_commits(&context->git, versions, result->large, NULL))
        return false;
    ENTRIES_FOREACH (node, edits)
        if (!g_tree_lookup(result->large, g_tree_node_key(node)) &&
            !entries_cover(context->included, g_tree_node_key(node)))
            entries_set(result->edits, g_tree_node_key(node), g_tree_node_value(node));
    result->head = g_strdup(parents[0]);
    return true;
}

guint other_refs_read_stashes(const Context *context, GPtrArray *results)
{
    g_autoptr(GPtrArray) ids = run_repo_stashes(&context->run_repo);
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(Result) result =
            result_new(CAPTURE_LINE_STASH, g_strdup_printf("stash@{%u}", i), NULL);
        if (i >= CAPTURE_RESULTS_MAX)
            report_line(context->report, CAPTURE_LINE_NOT_KEPT, result->name, CAPTURE_WHY_TOO_MANY);
        else if (!context->reads_commits || !read_stash(context, ids->pdata[i], result))
            report_line(context->report, CAPTURE_LINE_NOT_KEPT, result->name,
                        CAPTURE_WHY_UNREADABLE);
        else
            g_ptr_array_add(results, g_steal_pointer(&result));
    }
    return ids->len;
}

static void exclude_result(const Result *result, GString *revisions)
{
    for (const char *const *id = GIT_ARGS(result->head, result->merge_head); *id; id++)
        g_string_append_printf(revisions, "^%s\n", *id);
}

/* The commit that `id` names, if `excluded` does not reach it; "" if it does; NULL on failure. */
static char *find_if_unreached(const Context *context, const char *id, const GString *excluded)
{
    if (g_hash_table_contains(context->given, id) || strstr(excluded->str, id))
        return g_strdup("");
    g_autofree char *peeled = g_strconcat(id, "^{commit}", NULL);
    g_autofree char *commit =
        context->reads_commits
            ? git_line(&context->git, GIT_ARGS("rev-parse", "--verify", peeled), NULL)
            : NULL;
    g_autoptr(GString) first =
        commit ? git_run(&context->git,
                         GIT_ARGS("rev-list", "-1", "--ignore-missing", commit, "--stdin"),
                         span_of_string(excluded), NULL, NULL)
               : NULL;
    return first ? g_strdup(first->len > 0 ? commit : "") : NULL;
}

/* Returns false if `excluded` reaches the commit. */
static bool add_if_unreached(const Context *context, CaptureLineType kind, const char *name,
                             const char *id, const GString *excluded, GPtrArray *results)
{
    g_autofree char *commit = find_if_unreached(context, id, excluded);
    if (!commit)
        report_line(context->report, CAPTURE_LINE_NOT_KEPT, name, CAPTURE_WHY_UNREADABLE);
    else if (*commit && results->len >= CAPTURE_RESULTS_MAX)
        report_line(context->report, CAPTURE_LINE_NOT_KEPT, name, CAPTURE_WHY_TOO_MANY);
    else if (*commit)
        g_ptr_array_add(results, result_new(kind, g_strdup(name), commit));
    return !commit || *commit;
}

static void read_detached(const Context *context, const RunRepo *git, GString *excluded,
                          GPtrArray *results)
{
    g_autoptr(GPtrArray) ids = run_repo_left_commits(git);
    /* Newest first, since a later one may hold an earlier. */
    for (guint i = ids->len; i-- > 0;) {
        g_autofree char *name = g_strndup(ids->pdata[i], SHORT_ID_LEN);
        add_if_unreached(context, CAPTURE_LINE_DETACHED, name, ids->pdata[i], excluded, results);
        g_string_append_printf(excluded, "^%s\n", (const char *)ids->pdata[i]);
    }
}

void other_refs_read(const Context *context, const Result *change, GPtrArray *results)
{
    g_autoptr(GString) excluded = g_string_new("");
    context_exclude_foreign(context, excluded);
    exclude_result(change, excluded);
    g_autoptr(Entries) branches = run_repo_refs(&context->run_repo, "refs/heads/", true);
    ENTRIES_FOREACH (node, branches)
        add_if_unreached(context, CAPTURE_LINE_BRANCH, g_tree_node_key(node),
                         ((Entry *)g_tree_node_value(node))->id, excluded, results);
    for (guint i = 0; i < results->len; i++)
        exclude_result(results->pdata[i], excluded);

    /* The tags that a run is given are packed. */
    g_autoptr(Entries) tags = run_repo_refs(&context->run_repo, "refs/tags/", false);
    ENTRIES_FOREACH (node, tags) {
        const char *id = ((Entry *)g_tree_node_value(node))->id;
        if (!add_if_unreached(context, CAPTURE_LINE_TAG, g_tree_node_key(node), id, excluded,
                              results) &&
            g_tree_nnodes(context->fetched) == 0)
            report_line(context->report, CAPTURE_LINE_NOT_KEPT, g_tree_node_key(node),
                        CAPTURE_WHY_TAG);
        g_string_append_printf(excluded, "^%s\n", id);
    }
    read_detached(context, &context->run_repo, excluded, results);
    g_autoptr(GPtrArray) linked = run_repo_worktrees(&context->run_repo);
    for (guint i = 0; i < MIN(linked->len, (guint)CAPTURE_RESULTS_MAX); i++) {
        g_autofree char *dir = g_strconcat(LINKED_WORKTREES_GIT_DIR "/", linked->pdata[i], NULL);
        read_detached(context, &(RunRepo){context->run_repo.tree_fd, dir}, excluded, results);
    }
}

GPtrArray *other_refs_find_ends(const Context *context, const GPtrArray *results)
{
    GPtrArray *ends = g_ptr_array_new();
    g_autoptr(GString) ancestors = g_string_new("");
    for (guint i = 0; i < results->len; i++)
        g_string_append_printf(ancestors, "%s^@\n", ((const Result *)results->pdata[i])->tip);
    context_exclude_given(context, ancestors);
    g_autoptr(GString) covered = results->len > 1
                                     ? git_run(&context->git, GIT_ARGS("rev-list", "--stdin"),
                                               span_of_string(ancestors), NULL, NULL)
                                     : NULL;
    covered = covered ?: g_string_new("");
    for (guint i = 0; i < results->len; i++) {
        const Result *result = results->pdata[i];
        if (!strstr(covered->str, result->tip))
            g_ptr_array_add(ends, (Result *)result);
        g_string_append(covered, result->tip);
    }
    return ends;
}
