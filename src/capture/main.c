/* postern-capture turns what a run left into commits and packs. It runs in a sandbox of its own,
 * and nothing that it writes is trusted. workspace/capture.h says how it is called.
 *
 * The run's change is its main work tree, as the run left it, on top of the commit that the run
 * ended on. Every other branch, stash or worktree that holds work of the run's is a further result.
 * If the main work tree holds none, and all the work is in one branch or linked worktree, then that
 * becomes the change. If the run's git objects cannot be read, a second attempt takes only the
 * files of the main work tree. */
#include "base/fd.h"
#include "capture/fetched.h"
#include "capture/other_refs.h"
#include "capture/staging.h"
#include "capture/work_trees.h"

enum {
    ARG_COUNT = 9
};

/* What the user had not committed: the difference between their HEAD and the base. */
typedef struct {
    Entries *committed;
    Entries *uncommitted;
} UserWork;

static bool lists(Entries *entries, const char *path, const Entry *entry)
{
    const Entry *listed = g_tree_lookup(entries, path);
    return listed && entry_equal(listed, entry);
}

/* Whether the result has edits that the run made. The user's uncommitted work follows a run from
 * commit to commit, and leaves its work tree when the run stashes it or commits it elsewhere.
 * Neither counts as an edit by the run. */
static bool has_own_edits(const Context *context, const UserWork *user, const Result *result)
{
    Entries *not_own =
        g_str_equal(result->head, context->base) ? user->committed : user->uncommitted;
    ENTRIES_FOREACH (node, result->edits)
        if (!lists(not_own, g_tree_node_key(node), g_tree_node_value(node)))
            return true;
    return g_tree_nnodes(result->large) > 0 || result->report_lines->len > 0;
}

static bool is_branch_at(const GPtrArray *results, const char *commit)
{
    for (guint i = 0; i < results->len; i++) {
        const Result *result = results->pdata[i];
        if (result->kind == CAPTURE_LINE_BRANCH && g_str_equal(result->head, commit))
            return true;
    }
    return false;
}

/* A worktree or stash with no edits of the run's is kept only for commits that nothing else
 * reaches. */
static bool is_worth_keeping(const Context *context, const UserWork *user, const Result *change,
                             const GPtrArray *results, const Result *result)
{
    if (has_own_edits(context, user, result))
        return true;
    if (result->kind != CAPTURE_LINE_WORKTREE && result->kind != CAPTURE_LINE_STASH)
        return true;
    return result->has_commits && !is_branch_at(results, result->head) &&
           !git_run_fds(&context->git,
                        GIT_ARGS("merge-base", "--is-ancestor", result->head, change->head), -1, -1,
                        NULL, NULL);
}

/* Drops the results that hold no work or cannot be read, and gives each of the others its tip. */
static void finish_others(const Context *context, const UserWork *user, const Result *change,
                          GPtrArray *results)
{
    for (guint i = 0; i < results->len;) {
        Result *result = results->pdata[i];
        bool has_boundaries = result_find_boundaries(context, result, NULL);
        if (has_boundaries && !is_worth_keeping(context, user, change, results, result)) {
            g_ptr_array_remove_index(results, i);
        } else if (!has_boundaries || !result_make_tip(context, result, NULL)) {
            report_line(context->report, CAPTURE_LINE_NOT_KEPT, result->name,
                        CAPTURE_WHY_UNREADABLE);
            g_ptr_array_remove_index(results, i);
        } else {
            i++;
        }
    }
}

/* If the main work tree has no work and one branch or worktree has all of it, returns that
 * result. */
static Result *find_only_work(const Context *context, const UserWork *user, const Result *change,
                              const GPtrArray *results)
{
    if (change->has_commits || has_own_edits(context, user, change))
        return NULL;
    g_autoptr(GPtrArray) ends = other_refs_find_ends(context, results);
    Result *end = ends->len == 1 ? ends->pdata[0] : NULL;
    return end && (end->kind == CAPTURE_LINE_BRANCH || end->kind == CAPTURE_LINE_WORKTREE) ? end
                                                                                           : NULL;
}

/* Empties `fd`, which an earlier attempt may have written to. An empty file is left alone, since
 * ext4 flushes one that was truncated. */
static bool rewind_output(int fd, GError **error)
{
    return lseek(fd, 0, SEEK_END) <= 0 || (lseek(fd, 0, SEEK_SET) == 0 && ftruncate(fd, 0) == 0) ||
           fail_errno(error, "cannot write the pack");
}

static bool write_pack(const Context *context, Result *const *results, guint count, int fd,
                       GError **error)
{
    g_autoptr(GString) revisions = g_string_new("");
    for (guint i = 0; i < count; i++)
        if (!g_str_equal(results[i]->tip, context->base))
            g_string_append_printf(revisions, "%s\n", results[i]->tip);
    if (!rewind_output(fd, error) || revisions->len == 0)
        return revisions->len == 0;
    context_exclude_given(context, revisions);
    /* Git leaves out the files of an excluded commit only if that is a parent of a packed one. */
    if (g_strcmp0(context->head, context->base) != 0 &&
        (count > 1 || !g_str_equal(results[0]->head, context->base)))
        g_string_append_printf(revisions, "^%s^{tree}\n", context->base);
    AUTO_CLOSE int in_fd = fd_from_bytes(span_of_string(revisions), error);
    return in_fd >= 0 &&
           git_run_fds(&context->git, GIT_ARGS("pack-objects", "--revs", "--stdout", "-q"), in_fd,
                       fd, NULL, error);
}

static bool write_results(const Context *context, Result *change, GPtrArray *others, GError **error)
{
    if (!write_pack(context, &change, 1, STDOUT_FILENO, error))
        return false;
    result_report(context, change, CAPTURE_LINE_CHANGE, NULL);
    bool is_packed =
        write_pack(context, (Result **)others->pdata, others->len, CAPTURE_KEPT_FD, NULL);
    for (guint i = 0; i < others->len; i++) {
        const Result *result = others->pdata[i];
        if (is_packed)
            result_report(context, result, result->kind, result->name);
        else
            report_line(context->report, CAPTURE_LINE_NOT_KEPT, result->name,
                        CAPTURE_WHY_UNREADABLE);
    }
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_ptr_array_add(all, change);
    g_ptr_array_extend(all, others, NULL, NULL);
    fetched_report(context, all);
    return rewind_output(CAPTURE_REPORT_FD, error) &&
           fd_write_all(CAPTURE_REPORT_FD, span_of_string(context->report), error);
}

static bool attempt(Context *context, bool reads_commits, GError **error)
{
    g_autoptr(Result) change =
        context_begin(context, reads_commits, error) ? work_trees_read_main(context, error) : NULL;
    if (!change || !result_find_boundaries(context, change, error))
        return false;
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func((GDestroyNotify)result_free);
    work_trees_read_linked(context, others);
    guint stash_count = other_refs_read_stashes(context, others);
    other_refs_read(context, change, others);

    g_autoptr(Entries) committed = entries_new();
    g_autoptr(Entries) uncommitted = entries_new();
    UserWork user = {committed, uncommitted};
    if (others->len > 0 && g_strcmp0(context->head, context->base) != 0 &&
        !entries_diff(&context->git, context->head ?: entries_empty_tree(context->sha256),
                      context->base, committed, uncommitted, error))
        return false;
    finish_others(context, &user, change, others);
    if (stash_count + others->len > 0)
        report_line(context->report, CAPTURE_LINE_SET_ASIDE, NULL, NULL);

    Result *only = find_only_work(context, &user, change, others);
    bool is_untouched =
        g_str_equal(change->head, context->base) && g_tree_nnodes(change->edits) == 0;
    if (is_untouched && others->len == 0 && staging_has_changed(context))
        report_line(context->report, CAPTURE_LINE_NOT_KEPT, "the index", CAPTURE_WHY_INDEX);
    if (!only)
        return result_make_tip(context, change, error) &&
               write_results(context, change, others, error);
    report_line(context->report, CAPTURE_LINE_CHANGE_OF, only->name,
                capture_line_names.words[only->kind]);
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    return write_results(context, only, none, error);
}

int main(int argc, char **argv)
{
    if (argc != ARG_COUNT || !git_is_object_id(span_of(argv[1]))) {
        g_printerr("postern-capture is started by postern\n");
        return 2;
    }
    Context context;
    g_autoptr(GError) error = NULL;
    bool done = context_read(&context, argv + 1, &error) &&
                ((run_repo_objects_are_plain(&context.run_repo) && attempt(&context, true, NULL)) ||
                 attempt(&context, false, &error));
    if (!done)
        (void)fprintf(stderr, "%s\n", error->message);
    /* A leak checker would need ptrace, which the sandbox refuses. */
    _exit(done ? 0 : 1);
}
