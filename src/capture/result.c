#include "capture/result.h"

#include "capture/sizes.h"

Result *result_new(CaptureLineType kind, char *name, const char *head)
{
    Result *result = g_new(Result, 1);
    *result = (Result){kind,
                       name,
                       g_strdup(head),
                       .edits = entries_new(),
                       .large = entries_new(),
                       .trailers = g_string_new(""),
                       .report_lines = g_string_new(""),
                       .boundaries = g_ptr_array_new_with_free_func(g_free)};
    return result;
}

void result_free(Result *result)
{
    g_free(result->name);
    g_free(result->head);
    g_free(result->merge_head);
    g_tree_unref(result->edits);
    g_tree_unref(result->large);
    g_string_free(result->trailers, TRUE);
    g_string_free(result->report_lines, TRUE);
    g_ptr_array_unref(result->boundaries);
    g_free(result->tip);
    g_free(result);
}

/* Runs the git command `args` over the commits that the run made for this result. */
static GString *list_own(const Context *context, const Result *result, const char *const *args,
                         GError **error)
{
    g_autoptr(GString) revisions = g_string_new("");
    g_string_append_printf(revisions, "%s\n", result->head);
    if (result->merge_head)
        g_string_append_printf(revisions, "%s\n", result->merge_head);
    context_exclude_foreign(context, revisions);
    return git_run(&context->git, args, span_of_string(revisions), NULL, error);
}

static void add_boundary(Result *result, Span id)
{
    g_autofree char *text = span_dup(id);
    if (!g_ptr_array_find_with_equal_func(result->boundaries, text, g_str_equal, NULL))
        g_ptr_array_add(result->boundaries, g_steal_pointer(&text));
}

bool result_find_boundaries(const Context *context, Result *result, GError **error)
{
    g_autoptr(GString) lines =
        g_hash_table_contains(context->given, result->head) && !result->merge_head
            ? g_string_new("")
            : list_own(context, result,
                       GIT_ARGS("rev-list", "--boundary", "--ignore-missing", "--stdin"), error);
    if (!lines)
        return false;
    for (const char *const *id = GIT_ARGS(result->head, result->merge_head); *id; id++)
        if (!strstr(lines->str, *id))
            add_boundary(result, span_of(*id));
    for (Span rest = span_of_string(lines), line; span_take(&rest, '\n', &line);) {
        if (span_starts_with(line, "-"))
            add_boundary(result, span_skip(line, 1));
        else
            result->has_commits = true;
    }
    return true;
}

static bool is_given(const Context *context, const FileVersion *version)
{
    const IndexItem *item = index_file_find(context->checkout_index, version->path);
    return item &&
           g_str_equal(index_file_entry(context->checkout_index, item).id, version->entry.id);
}

/* Adds to `unfit` the included and the large files that any of the result's commits has, and the
 * links to its own work trees that `git add -A` makes. */
static bool find_banned(const Context *context, Result *result, Entries *banned, GError **error)
{
    g_autoptr(GString) log =
        list_own(context, result,
                 GIT_ARGS("log", "-m", "-z", "--format=", "--raw", "--no-abbrev", "--no-renames",
                          "--ignore-missing", "--stdin"),
                 error);
    if (!log)
        return false;
    g_autoptr(GArray) versions = g_array_new(FALSE, FALSE, sizeof(FileVersion));
    for (Span rest = span_of_string(log); rest.len > 0;) {
        DiffLine line;
        if (!entries_take_diff_line(&rest, &line))
            return fail_git_output(error, "log");
        FileVersion version = {line.path, line.after};
        if (entries_cover(context->included, line.path) ||
            g_tree_lookup(context->linked, line.path))
            entries_set(banned, line.path, &version.entry);
        else if (S_ISREG(version.entry.mode) && !is_given(context, &version))
            g_array_append_val(versions, version);
    }
    g_autoptr(Entries) large = entries_new();
    if (!sizes_find_in_commits(&context->git, versions, large, error))
        return false;
    entries_add_all(banned, large);
    entries_add_all(result->large, large);
    return true;
}

/* Changes the result's edits so that they apply to `parent`, without the `banned` paths. Appends
 * the messages of the commits in between to `message`. */
static bool squash(const Context *context, Result *result, const char *parent, Entries *banned,
                   GString *message, GError **error)
{
    g_autoptr(Entries) in_parent = entries_new();
    g_autoptr(Entries) committed = entries_new();
    g_autoptr(GString) log =
        list_own(context, result,
                 GIT_ARGS("log", "--reverse", "--format=%B", "--ignore-missing", "--stdin"), error);
    if (!log || !entries_diff(&context->git, parent, result->head, in_parent, committed, error))
        return false;
    if (*g_strchomp(log->str))
        g_string_append_printf(message, "\n%s\n", log->str);
    ENTRIES_FOREACH (node, committed) {
        const char *path = g_tree_node_key(node);
        if (!g_tree_lookup(result->edits, path) && !g_tree_lookup(banned, path))
            entries_set(result->edits, path, g_tree_node_value(node));
        if (entry_equal(entries_get(result->edits, path), entries_get(in_parent, path)))
            g_tree_remove(result->edits, path);
    }
    return true;
}

bool result_make_tip(const Context *context, Result *result, GError **error)
{
    g_autoptr(Entries) banned = entries_new();
    if (result->has_commits && !find_banned(context, result, banned, error))
        return false;
    g_autoptr(GString) message = g_string_new(context->message);
    g_string_append_c(message, '\n');
    g_autoptr(GPtrArray) parents = g_ptr_array_new();
    if (g_tree_nnodes(banned) > 0 || (context->head && result->boundaries->len == 0)) {
        g_ptr_array_extend(parents, result->boundaries, NULL, NULL);
        if (parents->len == 0)
            g_ptr_array_add(parents, (char *)context->base);
        if (!squash(context, result, parents->pdata[0], banned, message, error))
            return false;
    } else {
        g_ptr_array_add(parents, result->head);
        if (result->merge_head)
            g_ptr_array_add(parents, result->merge_head);
    }
    if (parents->len == 1 && g_tree_nnodes(result->edits) == 0) {
        result->tip = g_strdup(parents->pdata[0]);
        return true;
    }
    g_ptr_array_add(parents, NULL);
    g_string_append(message, result->trailers->str);
    NewCommit commit = {.parents = (const char *const *)parents->pdata,
                        .edits = result->edits,
                        .author = context->author,
                        .committer = context->author,
                        .message = span_of_string(message)};
    report_line(result->report_lines, CAPTURE_LINE_LEFTOVER, NULL, NULL);
    return (result->tip = entries_commit(&context->git, &commit, error));
}

static bool has_moved(const Context *context, const Result *result)
{
    for (guint i = 0; i < result->boundaries->len; i++)
        if (!g_str_equal(result->boundaries->pdata[i], context->base) &&
            g_strcmp0(result->boundaries->pdata[i], context->head) != 0)
            return true;
    return false;
}

void result_report(const Context *context, const Result *result, CaptureLineType type,
                   const char *name)
{
    report_line(context->report, type, name,
                g_str_equal(result->tip, context->base) ? NULL : result->tip);
    if (has_moved(context, result))
        report_line(context->report, CAPTURE_LINE_MOVED, NULL, NULL);
    ENTRIES_FOREACH (node, result->large)
        report_line(context->report, CAPTURE_LINE_LARGE, g_tree_node_key(node), result->source);
    g_string_append_len(context->report, result->report_lines->str,
                        (gssize)result->report_lines->len);
}
