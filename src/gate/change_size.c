#include "gate/change_size.h"

typedef struct {
    const char *status;
    const char *path;
    const char *old_path; /* NULL unless it was renamed */
    json_int_t insertions;
    json_int_t deletions;
} FileStat;

/* Raw records come first, then the counts in the same order; see git-diff-tree(1). */
static bool parse_stats(Span rest, GArray *files, GError **error)
{
    Span field;
    Span path;
    while (span_starts_with(rest, ":") && span_take(&rest, '\0', &field) &&
           span_take(&rest, '\0', &path)) {
        FileStat file = {"modified", path.data};
        const char *status = strrchr(field.data, ' ') ?: "";
        if (g_str_equal(status, " A"))
            file.status = "added";
        else if (g_str_equal(status, " D"))
            file.status = "deleted";
        else if (g_str_has_prefix(status, " R") && span_take(&rest, '\0', &path))
            file = (FileStat){"renamed", path.data, file.path};
        g_array_append_val(files, file);
    }
    for (guint i = 0; i < files->len; i++) {
        FileStat *file = &g_array_index(files, FileStat, i);
        if (!span_take(&rest, '\0', &field) || !strchr(field.data, '\t'))
            return fail_git_output(error, "diff-tree");
        for (int names = file->old_path ? 2 : 0; names > 0; names--)
            span_take(&rest, '\0', &path);
        /* A binary file has "-" for both, which reads as zero. */
        file->insertions = g_ascii_strtoll(field.data, NULL, 10);
        file->deletions = g_ascii_strtoll(strchr(field.data, '\t') + 1, NULL, 10);
    }
    return rest.len == 0 || fail_git_output(error, "diff-tree");
}

static int compare_paths(gconstpointer a, gconstpointer b)
{
    return strcmp(a, b);
}

static void drop_others(GArray *files, const GPtrArray *changes)
{
    g_autoptr(GTree) own = g_tree_new(compare_paths);
    for (guint i = 0; i < changes->len; i++)
        g_tree_insert(own, ((Change *)changes->pdata[i])->path, own);
    guint kept = 0;
    for (guint i = 0; i < files->len; i++) {
        FileStat file = g_array_index(files, FileStat, i);
        if (g_tree_lookup(own, file.path) || (file.old_path && g_tree_lookup(own, file.old_path)))
            g_array_index(files, FileStat, kept++) = file;
    }
    g_array_set_size(files, kept);
}

static void check_total(const char *what, json_int_t actual, int64_t limit, Report *report)
{
    g_autoptr(GError) refusal = NULL;
    if (!within_count(what, (guint64)actual, (guint64)limit, &refusal))
        report_add_error(report, (Place){0}, refusal);
}

static void check_limits(const GArray *files, const PathRules *rules, const GateLimits *limits,
                         Report *report)
{
    json_int_t count = 0;
    json_int_t lines = 0;
    for (guint i = 0; i < files->len; i++) {
        const FileStat *file = &g_array_index(files, FileStat, i);
        if (!path_is_lockfile(rules, file->path)) {
            count++;
            lines += file->insertions + file->deletions;
        }
    }
    check_total("changed files", count, limits->files, report);
    check_total("changed lines", lines, limits->lines, report);
}

static json_t *describe(const GArray *files, guint commits, Report *report)
{
    json_t *list = json_array();
    json_int_t insertions = 0;
    json_int_t deletions = 0;
    for (guint i = 0; i < files->len; i++) {
        const FileStat *file = &g_array_index(files, FileStat, i);
        insertions += file->insertions;
        deletions += file->deletions;
        if (i < GATE_LISTED_FILES)
            json_array_append_new(
                list,
                json_pack("{s:o, s:s, s:I, s:I, s:o*}", "path", report_text(report, file->path),
                          "status", file->status, "insertions", file->insertions, "deletions",
                          file->deletions, "old_path",
                          file->old_path ? report_text(report, file->old_path) : NULL));
    }
    return json_pack("{s:i, s:i, s:I, s:I, s:o}", "commits", commits, "file_count", files->len,
                     "insertions", insertions, "deletions", deletions, "files", list);
}

json_t *change_size_measure(Repo *repo, const History *history, guint commit_count,
                            const GPtrArray *changes, const PathRules *rules,
                            const GateLimits *limits, Report *report, GError **error)
{
    const Commit *start = history->starts->pdata[0];
    g_autoptr(GString) stats =
        changes->len == 0 ? g_string_new(NULL)
                          : git_run(repo_git(repo),
                                    GIT_ARGS("diff-tree", "-r", "-z", "--raw", "--numstat", "-M",
                                             "-l1000", oid_hex(&start->root.oid).text,
                                             oid_hex(&history->tip->root.oid).text),
                                    span_of(""), NULL, error);
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(FileStat));
    if (!stats || !parse_stats(span_of_string(stats), files, error))
        return NULL;
    drop_others(files, changes);
    check_limits(files, rules, limits, report);
    return describe(files, commit_count, report);
}
