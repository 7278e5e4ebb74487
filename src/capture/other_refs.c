#include "capture/other_refs.h"

#include "capture/sizes.h"
#include "capture/uncommitted_files.h"

enum {
    SHORT_ID_LEN = 10
};

/* A stash is a commit of the tracked files, whose parents are HEAD, the index, and perhaps a commit
 * of the untracked files (git-stash(1)). */
static bool read_stash(const Job *job, const char *id, Result *result)
{
    g_autofree char *line = git_line(&job->git, GIT_ARGS("log", "-1", "--format=%P", id), NULL);
    g_auto(GStrv) parents = g_strsplit(line ?: "", " ", -1);
    g_autoptr(Entries) edits = entries_new();
    if (g_strv_length(parents) < 2 || !entries_diff(&job->git, parents[0], id, NULL, edits, NULL) ||
        (parents[2] &&
         !entries_diff(&job->git, entries_empty_tree(job->sha256), parents[2], NULL, edits, NULL)))
        return false;
    g_autoptr(GArray) versions = g_array_new(FALSE, FALSE, sizeof(Version));
    ENTRIES_FOREACH (node, edits)
        g_array_append_vals(
            versions, &(Version){g_tree_node_key(node), *(Entry *)g_tree_node_value(node)}, 1);
    if (!sizes_find_in_commits(&job->git, versions, result->large, NULL))
        return false;
    ENTRIES_FOREACH (node, edits)
        if (!g_tree_lookup(result->large, g_tree_node_key(node)) &&
            !leftovers_covers(job->included, g_tree_node_key(node)))
            entries_set(result->edits, g_tree_node_key(node), g_tree_node_value(node));
    result->head = g_strdup(parents[0]);
    return true;
}

guint side_refs_read_stashes(const Job *job, GPtrArray *results)
{
    g_autoptr(GPtrArray) ids = run_git_stashes(&job->run_git);
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(Result) result = result_new("stash", g_strdup_printf("stash@{%u}", i), NULL);
        if (i >= CAPTURE_RESULTS_MAX)
            report_line(job->report, "not_kept", result->name, CAPTURE_WHY_TOO_MANY);
        else if (!job->reads_commits || !read_stash(job, ids->pdata[i], result))
            report_line(job->report, "not_kept", result->name, CAPTURE_WHY_UNREADABLE);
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
static char *find_untaken(const Job *job, const char *id, const GString *excluded)
{
    if (g_hash_table_contains(job->given, id) || strstr(excluded->str, id))
        return g_strdup("");
    g_autofree char *peeled = g_strconcat(id, "^{commit}", NULL);
    g_autofree char *commit =
        job->reads_commits ? git_line(&job->git, GIT_ARGS("rev-parse", "--verify", peeled), NULL)
                           : NULL;
    g_autoptr(GString) first =
        commit
            ? git_run(&job->git, GIT_ARGS("rev-list", "-1", "--ignore-missing", commit, "--stdin"),
                      span_of_string(excluded), NULL, NULL)
            : NULL;
    return first ? g_strdup(first->len > 0 ? commit : "") : NULL;
}

/* Returns false if `excluded` reaches the commit. */
static bool add_if_untaken(const Job *job, const char *kind, const char *name, const char *id,
                           const GString *excluded, GPtrArray *results)
{
    g_autofree char *commit = find_untaken(job, id, excluded);
    if (!commit)
        report_line(job->report, "not_kept", name, CAPTURE_WHY_UNREADABLE);
    else if (*commit && results->len >= CAPTURE_RESULTS_MAX)
        report_line(job->report, "not_kept", name, CAPTURE_WHY_TOO_MANY);
    else if (*commit)
        g_ptr_array_add(results, result_new(kind, g_strdup(name), commit));
    return !commit || *commit;
}

static void read_detached(const Job *job, const RunGit *git, GString *excluded, GPtrArray *results)
{
    g_autoptr(GPtrArray) ids = run_git_left_commits(git);
    /* Newest first, since a later one may hold an earlier. */
    for (guint i = ids->len; i-- > 0;) {
        g_autofree char *name = g_strndup(ids->pdata[i], SHORT_ID_LEN);
        add_if_untaken(job, "detached", name, ids->pdata[i], excluded, results);
        g_string_append_printf(excluded, "^%s\n", (const char *)ids->pdata[i]);
    }
}

void side_refs_read(const Job *job, const Result *change, GPtrArray *results)
{
    g_autoptr(GString) excluded = g_string_new("");
    job_exclude_foreign(job, excluded);
    exclude_result(change, excluded);
    g_autoptr(Entries) branches = run_git_refs(&job->run_git, "refs/heads/", true);
    ENTRIES_FOREACH (node, branches)
        add_if_untaken(job, "branch", g_tree_node_key(node), ((Entry *)g_tree_node_value(node))->id,
                       excluded, results);
    for (guint i = 0; i < results->len; i++)
        exclude_result(results->pdata[i], excluded);

    /* The tags that a run is given are packed. */
    g_autoptr(Entries) tags = run_git_refs(&job->run_git, "refs/tags/", false);
    ENTRIES_FOREACH (node, tags) {
        const char *id = ((Entry *)g_tree_node_value(node))->id;
        if (!add_if_untaken(job, "tag", g_tree_node_key(node), id, excluded, results) &&
            g_tree_nnodes(job->fetched) == 0)
            report_line(job->report, "not_kept", g_tree_node_key(node), CAPTURE_WHY_TAG);
        g_string_append_printf(excluded, "^%s\n", id);
    }
    read_detached(job, &job->run_git, excluded, results);
    g_autoptr(GPtrArray) linked = run_git_worktrees(&job->run_git);
    for (guint i = 0; i < MIN(linked->len, (guint)CAPTURE_RESULTS_MAX); i++) {
        g_autofree char *dir = g_strconcat(".git/worktrees/", linked->pdata[i], NULL);
        read_detached(job, &(RunGit){job->run_git.tree_fd, dir}, excluded, results);
    }
}

GPtrArray *side_refs_find_ends(const Job *job, const GPtrArray *results)
{
    GPtrArray *ends = g_ptr_array_new();
    g_autoptr(GString) ancestors = g_string_new("");
    for (guint i = 0; i < results->len; i++)
        g_string_append_printf(ancestors, "%s^@\n", ((const Result *)results->pdata[i])->tip);
    job_exclude_given(job, ancestors);
    g_autoptr(GString) covered = results->len > 1
                                     ? git_run(&job->git, GIT_ARGS("rev-list", "--stdin"),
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
