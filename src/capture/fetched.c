#include "capture/fetched.h"

#include "workspace/git/bare.h"

#define REMOTE "refs/remotes/origin/"
#define BRANCHES_NAMED_MAX "--count=8"

static bool is_new(const Context *context, const char *commit)
{
    g_autoptr(GString) given = g_string_new("");
    context_exclude_given(context, given);
    g_autoptr(GString) first = git_run(&context->git, GIT_ARGS("rev-list", "-1", commit, "--stdin"),
                                       span_of_string(given), NULL, NULL);
    return first && first->len > 0;
}

static bool write_refs(const Context *context)
{
    g_autoptr(GString) refs = g_string_new("");
    ENTRIES_FOREACH (node, context->fetched)
        if (!g_str_equal(g_tree_node_key(node), context->own_branch))
            g_string_append_printf(refs, "%s " REMOTE "%s\n",
                                   ((Entry *)g_tree_node_value(node))->id,
                                   (const char *)g_tree_node_key(node));
    return bare_write(BARE_DIR(context->git.git_dir), "packed-refs", refs->str, NULL);
}

static void report_branches(const Context *context, const char *commit)
{
    g_autofree char *names = git_line(&context->git,
                                      GIT_ARGS("for-each-ref", "--format=%(refname:lstrip=3)",
                                               BRANCHES_NAMED_MAX, "--contains", commit),
                                      NULL);
    for (Span rest = span_of(names ?: ""), line; span_take(&rest, '\n', &line);) {
        g_autofree char *name = span_dup(line);
        report_line(context->report, CAPTURE_LINE_FETCHED, name, commit);
    }
}

/* Others may have added to the run's own branch. */
static void report_own_branch(const Context *context, const Result *result, GHashTable *seen)
{
    const Entry *ref = g_tree_lookup(context->fetched, context->own_branch);
    char *shared =
        ref ? git_line(&context->git, GIT_ARGS("merge-base", result->head, ref->id), NULL) : NULL;
    if (shared && g_hash_table_add(seen, shared) && is_new(context, shared))
        report_line(context->report, CAPTURE_LINE_FETCHED, context->own_branch, shared);
}

void fetched_report(const Context *context, const GPtrArray *results)
{
    if (g_tree_nnodes(context->fetched) == 0 || !write_refs(context))
        return;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < results->len; i++) {
        const Result *result = results->pdata[i];
        for (guint k = 0; k < result->boundaries->len; k++) {
            const char *boundary = result->boundaries->pdata[k];
            if (g_hash_table_size(seen) < CAPTURE_FETCHED_MAX &&
                g_hash_table_add(seen, g_strdup(boundary)) && is_new(context, boundary))
                report_branches(context, boundary);
        }
        report_own_branch(context, result, seen);
    }
    bare_write(BARE_DIR(context->git.git_dir), "packed-refs", "", NULL);
}
