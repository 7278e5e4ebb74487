/* postern-capture: turns what a run left into commits and packs. It runs in a sandbox of its own,
 * and nothing that it writes is trusted. workspace/capture.h says how it is called.
 *
 * The run's change is its main work tree, as it left it, on top of the commit that it ended on.
 * Every other place that holds work of its own is a further result. If the main work tree holds
 * none, and all of it is in one branch or linked work tree, then that is the change. If the run's
 * objects cannot be read, the files of the main work tree alone are taken. */
#include "base/fd.h"
#include "capture/fetched.h"
#include "capture/other_refs.h"
#include "capture/staging.h"
#include "capture/work_trees.h"

enum {
    ARG_COUNT = 7
};

/* What the user had not committed: the difference between their HEAD and the base. */
typedef struct {
    Entries *committed;
    Entries *drafts;
} UserWork;

static bool lists(Entries *entries, const char *path, const Entry *entry)
{
    const Entry *listed = g_tree_lookup(entries, path);
    return listed && entry_equal(listed, entry);
}

/* The user's drafts follow a run from commit to commit, and leave its work tree when it stashes or
 * commits them elsewhere. Neither is work of the run's. */
static bool has_own_edits(const Job *job, const UserWork *user, const Result *result)
{
    Entries *not_own = g_str_equal(result->head, job->base) ? user->committed : user->drafts;
    ENTRIES_FOREACH (node, result->edits)
        if (!lists(not_own, g_tree_node_key(node), g_tree_node_value(node)))
            return true;
    return g_tree_nnodes(result->large) > 0 || result->notes->len > 0;
}

static bool is_branch_at(const GPtrArray *results, const char *commit)
{
    for (guint i = 0; i < results->len; i++) {
        const Result *result = results->pdata[i];
        if (g_str_equal(result->kind, "branch") && g_str_equal(result->head, commit))
            return true;
    }
    return false;
}

/* A work tree with no edits is worth a line only for commits that nothing else names. */
static bool is_worth_keeping(const Job *job, const UserWork *user, const Result *change,
                             const GPtrArray *results, const Result *result)
{
    if (has_own_edits(job, user, result))
        return true;
    if (!g_str_equal(result->kind, "worktree") && !g_str_equal(result->kind, "stash"))
        return true;
    return result->has_commits && !is_branch_at(results, result->head) &&
           !git_run_fds(&job->git,
                        GIT_ARGS("merge-base", "--is-ancestor", result->head, change->head), -1, -1,
                        NULL, NULL);
}

/* Leaves in `results` those that hold work, sealed. */
static void seal_others(const Job *job, const UserWork *user, const Result *change,
                        GPtrArray *results)
{
    for (guint i = 0; i < results->len;) {
        Result *result = results->pdata[i];
        bool is_traced = result_trace(job, result, NULL);
        if (is_traced && !is_worth_keeping(job, user, change, results, result)) {
            g_ptr_array_remove_index(results, i);
        } else if (!is_traced || !result_seal(job, result, NULL)) {
            report_line(job->report, "not_kept", result->name, CAPTURE_WHY_UNREADABLE);
            g_ptr_array_remove_index(results, i);
        } else {
            i++;
        }
    }
}

static Result *find_only_work(const Job *job, const UserWork *user, const Result *change,
                              const GPtrArray *results)
{
    if (change->has_commits || has_own_edits(job, user, change))
        return NULL;
    g_autoptr(GPtrArray) ends = side_refs_find_ends(job, results);
    Result *end = ends->len == 1 ? ends->pdata[0] : NULL;
    return end && (g_str_equal(end->kind, "branch") || g_str_equal(end->kind, "worktree")) ? end
                                                                                           : NULL;
}

/* Empties `fd`, which an earlier attempt may have written to. An empty file is left alone, since
 * ext4 flushes one that was truncated. */
static bool rewind_output(int fd, GError **error)
{
    return lseek(fd, 0, SEEK_END) <= 0 || (lseek(fd, 0, SEEK_SET) == 0 && ftruncate(fd, 0) == 0) ||
           fail_errno(error, "cannot write the pack");
}

static bool write_pack(const Job *job, Result *const *results, guint count, int fd, GError **error)
{
    g_autoptr(GString) revisions = g_string_new("");
    for (guint i = 0; i < count; i++)
        if (!g_str_equal(results[i]->tip, job->base))
            g_string_append_printf(revisions, "%s\n", results[i]->tip);
    if (!rewind_output(fd, error) || revisions->len == 0)
        return revisions->len == 0;
    job_exclude_given(job, revisions);
    /* Git leaves out the files of an excluded commit only if that is a parent of a packed one. */
    if (g_strcmp0(job->head, job->base) != 0 &&
        (count > 1 || !g_str_equal(results[0]->head, job->base)))
        g_string_append_printf(revisions, "^%s^{tree}\n", job->base);
    AUTO_CLOSE int in_fd = fd_from_bytes(span_of_string(revisions), error);
    return in_fd >= 0 &&
           git_run_fds(&job->git, GIT_ARGS("pack-objects", "--revs", "--stdout", "-q"), in_fd, fd,
                       NULL, error);
}

static bool write_results(const Job *job, Result *change, GPtrArray *others, GError **error)
{
    if (!write_pack(job, &change, 1, STDOUT_FILENO, error))
        return false;
    result_report(job, change, "change", NULL);
    bool is_packed = write_pack(job, (Result **)others->pdata, others->len, CAPTURE_KEPT_FD, NULL);
    for (guint i = 0; i < others->len; i++) {
        const Result *result = others->pdata[i];
        if (is_packed)
            result_report(job, result, result->kind, result->name);
        else
            report_line(job->report, "not_kept", result->name, CAPTURE_WHY_UNREADABLE);
    }
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_ptr_array_add(all, change);
    g_ptr_array_extend(all, others, NULL, NULL);
    fetched_report(job, all);
    return rewind_output(CAPTURE_REPORT_FD, error) &&
           fd_write_all(CAPTURE_REPORT_FD, span_of_string(job->report), error);
}

static bool attempt(Job *job, bool reads_commits, GError **error)
{
    g_autoptr(Result) change =
        job_begin(job, reads_commits, error) ? work_trees_read_main(job, error) : NULL;
    if (!change || !result_trace(job, change, error))
        return false;
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func((GDestroyNotify)result_free);
    work_trees_read_linked(job, others);
    guint stash_count = side_refs_read_stashes(job, others);
    side_refs_read(job, change, others);

    g_autoptr(Entries) committed = entries_new();
    g_autoptr(Entries) drafts = entries_new();
    UserWork user = {committed, drafts};
    if (others->len > 0 && g_strcmp0(job->head, job->base) != 0 &&
        !entries_diff(&job->git, job->head ?: entries_empty_tree(job->sha256), job->base, committed,
                      drafts, error))
        return false;
    seal_others(job, &user, change, others);
    if (stash_count + others->len > 0)
        report_line(job->report, "set_aside", NULL, NULL);

    Result *only = find_only_work(job, &user, change, others);
    bool is_untouched = g_str_equal(change->head, job->base) && g_tree_nnodes(change->edits) == 0;
    if (is_untouched && others->len == 0 && staging_has_changed(job))
        report_line(job->report, "not_kept", "the index", CAPTURE_WHY_INDEX);
    if (!only)
        return result_seal(job, change, error) && write_results(job, change, others, error);
    report_line(job->report, "change_of", only->name, only->kind);
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    return write_results(job, only, none, error);
}

int main(int argc, char **argv)
{
    if (argc != ARG_COUNT || !git_is_object_id(span_of(argv[1]))) {
        g_printerr("postern-capture is started by postern\n");
        return 2;
    }
    Job job;
    g_autoptr(GError) error = NULL;
    bool done = job_read(&job, argv + 1, &error) &&
                ((run_git_objects_are_plain(&job.run_git) && attempt(&job, true, NULL)) ||
                 attempt(&job, false, &error));
    if (!done)
        (void)fprintf(stderr, "%s\n", error->message);
    /* A leak checker would need ptrace, which the sandbox refuses. */
    _exit(done ? 0 : 1);
}
