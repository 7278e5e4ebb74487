#include "capture/result.h"

#include "capture/sizes.h"
#include "capture/uncommitted_files.h"

Result *result_new(const char *kind, char *name, const char *head)
{
    Result *result = g_new(Result, 1);
    *result = (Result){kind,
                       name,
                       g_strdup(head),
                       .edits = entries_new(),
                       .large = entries_new(),
                       .trailers = g_string_new(""),
                       .notes = g_string_new(""),
                       .grounds = g_ptr_array_new_with_free_func(g_free)};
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
    g_string_free(result->notes, TRUE);
    g_ptr_array_unref(result->grounds);
    g_free(result->tip);
    g_free(result);
}

/* What git prints of the result's own commits. */
static GString *list_own(const Job *job, const Result *result, const char *const *args,
                         GError **error)
{
    g_autoptr(GString) revisions = g_string_new("");
    g_string_append_printf(revisions, "%s\n", result->head);
    if (result->merge_head)
        g_string_append_printf(revisions, "%s\n", result->merge_head);
    job_exclude_foreign(job, revisions);
    return git_run(&job->git, args, span_of_string(revisions), NULL, error);
}

static void add_ground(Result *result, Span id)
{
    g_autofree char *text = span_dup(id);
    if (!g_ptr_array_find_with_equal_func(result->grounds, text, g_str_equal, NULL))
        g_ptr_array_add(result->grounds, g_steal_pointer(&text));
}

bool result_trace(const Job *job, Result *result, GError **error)
{
    g_autoptr(GString) lines =
        g_hash_table_contains(job->given, result->head) && !result->merge_head
            ? g_string_new("")
            : list_own(job, result,
                       GIT_ARGS("rev-list", "--boundary", "--ignore-missing", "--stdin"), error);
    if (!lines)
        return false;
    for (const char *const *id = GIT_ARGS(result->head, result->merge_head); *id; id++)
        if (!strstr(lines->str, *id))
            add_ground(result, span_of(*id));
    for (Span rest = span_of_string(lines), line; span_take(&rest, '\n', &line);) {
        if (span_starts_with(line, "-"))
            add_ground(result, span_skip(line, 1));
        else
            result->has_commits = true;
    }
    return true;
}

static bool is_given(const Job *job, const Version *version)
{
    const IndexItem *item = index_file_find(job->manifest, version->path);
    return item && g_str_equal(index_file_entry(job->manifest, item).id, version->entry.id);
}

/* Adds to `unfit` the included and the large files that any of the result's commits has, and the
 * links to its own work trees that `git add -A` makes. */
static bool find_unfit(const Job *job, Result *result, Entries *unfit, GError **error)
{
    g_autoptr(GString) log =
        list_own(job, result,
                 GIT_ARGS("log", "-m", "-z", "--format=", "--raw", "--no-abbrev", "--no-renames",
                          "--ignore-missing", "--stdin"),
                 error);
    if (!log)
        return false;
    g_autoptr(GArray) versions = g_array_new(FALSE, FALSE, sizeof(Version));
    for (Span rest = span_of_string(log), header, path;
         span_take(&rest, '\0', &header) && span_take(&rest, '\0', &path);) {
        g_auto(GStrv) fields = g_strsplit(header.data, " ", 5);
        if (g_strv_length(fields) != 5)
            return fail(error, "git log printed a line that Postern cannot read");
        Version version = {path.data, entry_parse(fields[1], fields[3])};
        if (leftovers_covers(job->included, path.data) || g_tree_lookup(job->linked, path.data))
            entries_set(unfit, path.data, &version.entry);
        else if (S_ISREG(version.entry.mode) && !is_given(job, &version))
            g_array_append_val(versions, version);
    }
    g_autoptr(Entries) large = entries_new();
    if (!sizes_find_in_commits(&job->git, versions, large, error))
        return false;
    entries_add_all(unfit, large);
    entries_add_all(result->large, large);
    return true;
}

/* Makes the edits start from `parent`, and adds the messages of the commits in between. */
static bool fold(const Job *job, Result *result, const char *parent, Entries *unfit,
                 GString *message, GError **error)
{
    g_autoptr(Entries) in_parent = entries_new();
    g_autoptr(Entries) committed = entries_new();
    g_autoptr(GString) log =
        list_own(job, result,
                 GIT_ARGS("log", "--reverse", "--format=%B", "--ignore-missing", "--stdin"), error);
    if (!log || !entries_diff(&job->git, parent, result->head, in_parent, committed, error))
        return false;
    if (*g_strchomp(log->str))
        g_string_append_printf(message, "\n%s\n", log->str);
    ENTRIES_FOREACH (node, committed) {
        const char *path = g_tree_node_key(node);
        if (!g_tree_lookup(result->edits, path) && !g_tree_lookup(unfit, path))
            entries_set(result->edits, path, g_tree_node_value(node));
        if (entry_equal(entries_get(result->edits, path), entries_get(in_parent, path)))
            g_tree_remove(result->edits, path);
    }
    return true;
}

bool result_seal(const Job *job, Result *result, GError **error)
{
    g_autoptr(Entries) unfit = entries_new();
    if (result->has_commits && !find_unfit(job, result, unfit, error))
        return false;
    g_autoptr(GString) message = g_string_new(job->message);
    g_string_append_c(message, '\n');
    g_autoptr(GPtrArray) parents = g_ptr_array_new();
    if (g_tree_nnodes(unfit) > 0 || (job->head && result->grounds->len == 0)) {
        g_ptr_array_extend(parents, result->grounds, NULL, NULL);
        if (parents->len == 0)
            g_ptr_array_add(parents, (char *)job->base);
        if (!fold(job, result, parents->pdata[0], unfit, message, error))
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
                        .author = job->author,
                        .committer = job->author,
                        .message = span_of_string(message)};
    report_line(result->notes, "leftover", NULL, NULL);
    return (result->tip = entries_commit(&job->git, &commit, error));
}

static bool has_moved(const Job *job, const Result *result)
{
    for (guint i = 0; i < result->grounds->len; i++)
        if (!g_str_equal(result->grounds->pdata[i], job->base) &&
            g_strcmp0(result->grounds->pdata[i], job->head) != 0)
            return true;
    return false;
}

void result_report(const Job *job, const Result *result, const char *type, const char *name)
{
    report_line(job->report, type, name, g_str_equal(result->tip, job->base) ? NULL : result->tip);
    if (has_moved(job, result))
        report_line(job->report, "moved", NULL, NULL);
    ENTRIES_FOREACH (node, result->large)
        report_line(job->report, "large", g_tree_node_key(node), result->source);
    g_string_append_len(job->report, result->notes->str, (gssize)result->notes->len);
}
