#include "capture/fetched.h"

#include "workspace/git/bare.h"

#define REMOTE "refs/remotes/origin/"
#define BRANCHES_NAMED_MAX "--count=8"

static bool is_new(const Job *job, const char *commit)
{
    g_autoptr(GString) given = g_string_new("");
    job_exclude_given(job, given);
    g_autoptr(GString) first = git_run(&job->git, GIT_ARGS("rev-list", "-1", commit, "--stdin"),
                                       span_of_string(given), NULL, NULL);
    return first && first->len > 0;
}

static bool write_refs(const Job *job)
{
    g_autoptr(GString) refs = g_string_new("");
    ENTRIES_FOREACH (node, job->fetched)
        if (!g_str_equal(g_tree_node_key(node), job->own_branch))
            g_string_append_printf(refs, "%s " REMOTE "%s\n",
                                   ((Entry *)g_tree_node_value(node))->id,
                                   (const char *)g_tree_node_key(node));
    return bare_write(BARE_DIR(job->git.git_dir), "packed-refs", refs->str, NULL);
}

static void report_branches(const Job *job, const char *commit)
{
    g_autofree char *names = git_line(&job->git,
                                      GIT_ARGS("for-each-ref", "--format=%(refname:lstrip=3)",
                                               BRANCHES_NAMED_MAX, "--contains", commit),
                                      NULL);
    for (Span rest = span_of(names ?: ""), line; span_take(&rest, '\n', &line);) {
        g_autofree char *name = span_dup(line);
        report_line(job->report, "fetched", name, commit);
    }
}

/* Others may have added to the run's own branch. */
static void report_own_branch(const Job *job, const Result *result, GHashTable *seen)
{
    const Entry *ref = g_tree_lookup(job->fetched, job->own_branch);
    char *shared =
        ref ? git_line(&job->git, GIT_ARGS("merge-base", result->head, ref->id), NULL) : NULL;
    if (shared && g_hash_table_add(seen, shared) && is_new(job, shared))
        report_line(job->report, "fetched", job->own_branch, shared);
}

void fetched_report(const Job *job, const GPtrArray *results)
{
    if (g_tree_nnodes(job->fetched) == 0 || !write_refs(job))
        return;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < results->len; i++) {
        const Result *result = results->pdata[i];
        for (guint k = 0; k < result->grounds->len; k++) {
            const char *ground = result->grounds->pdata[k];
            if (g_hash_table_size(seen) < CAPTURE_FETCHED_MAX &&
                g_hash_table_add(seen, g_strdup(ground)) && is_new(job, ground))
                report_branches(job, ground);
        }
        report_own_branch(job, result, seen);
    }
    bare_write(BARE_DIR(job->git.git_dir), "packed-refs", "", NULL);
}
