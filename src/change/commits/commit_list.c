#include "change/commits/commit_list.h"

static void commit_free(void *data)
{
    Commit *commit = data;
    g_free(commit->id);
    g_strfreev(commit->parents);
    g_free(commit->tree);
    g_free(commit->author);
    g_free(commit->committer);
    g_free(commit->encoding);
    g_string_free(commit->message, TRUE);
    g_free(commit);
}

/* The value of the first header that has this name, or NULL. An empty line ends the headers. */
static char *find_header(Span object, const char *name)
{
    for (Span line, key; span_take(&object, '\n', &line) && span_take(&line, ' ', &key);)
        if (span_is(key, name))
            return span_dup(line);
    return NULL;
}

static GString *find_message(Span object)
{
    for (Span line; span_take(&object, '\n', &line) && line.len > 0;)
        continue;
    return g_string_new_len(object.data, (gssize)object.len);
}

/* Takes a line "ID SIZE PARENT...", the object, and a newline off the front of *batch. Returns NULL
 * if they are not there. */
static Commit *take_commit(Span *batch)
{
    Span line, id, size;
    if (!span_take(batch, '\n', &line) || !span_take(&line, ' ', &id) ||
        !span_take(&line, ' ', &size))
        return NULL;
    Span object = {batch->data, g_ascii_strtoull(size.data, NULL, 10)};
    if (object.len == 0 || object.len >= batch->len)
        return NULL;
    *batch = span_skip(*batch, object.len + 1);
    g_autofree char *parents = span_dup(line);
    Commit *commit = g_new(Commit, 1);
    *commit = (Commit){.id = span_dup(id),
                       .parents = g_strsplit(parents, " ", -1),
                       .tree = find_header(object, "tree") ?: g_strdup(""),
                       .author = find_header(object, "author") ?: g_strdup(""),
                       .committer = find_header(object, "committer") ?: g_strdup(""),
                       .encoding = find_header(object, "encoding"),
                       .message = find_message(object)};
    return commit;
}

GPtrArray *commit_list_read(const Git *git, const char *tip, const char *const *stops,
                            GError **error)
{
    g_autoptr(GString) range = g_string_new(tip);
    for (; *stops; stops++)
        g_string_append_printf(range, "\n^%s", *stops);
    g_string_append_c(range, '\n');
    /* The parents come from rev-list, which leaves out those that a shallow clone has cut off. */
    g_autoptr(GString) ids =
        git_run(git, GIT_ARGS("rev-list", "--reverse", "--topo-order", "--parents", "--stdin"),
                span_of_string(range), NULL, error);
    if (!ids)
        return NULL;
    g_autoptr(GString) batch =
        ids->len == 0
            ? g_string_new("")
            : git_run(git, GIT_ARGS("cat-file", "--batch=%(objectname) %(objectsize) %(rest)"),
                      span_of_string(ids), NULL, error);
    if (!batch)
        return NULL;
    g_autoptr(GPtrArray) commits = g_ptr_array_new_with_free_func(commit_free);
    for (Span rest = span_of_string(batch); rest.len > 0;) {
        Commit *commit = take_commit(&rest);
        if (!commit) {
            error_set_git_output(error, "cat-file");
            return NULL;
        }
        g_ptr_array_add(commits, commit);
    }
    return g_steal_pointer(&commits);
}
