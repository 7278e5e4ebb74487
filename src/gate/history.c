#include "gate/history.h"

#include "gate/bounds.h"
#include "gate/report.h"

/* Past this many, a rewritten commit is judged as new work. */
#define REPLACED_MAX "200"

static GPtrArray *commit_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)commit_free);
}

void history_free(History *history)
{
    g_clear_pointer(&history->base, commit_free);
    g_clear_pointer(&history->tip, commit_free);
    g_ptr_array_unref(history->commits);
    g_ptr_array_unref(history->replaced);
    g_ptr_array_unref(history->starts);
    g_array_unref(history->imports);
    g_free(history);
}

static bool add_commit(Repo *repo, const Oid *oid, GPtrArray *commits, GError **error)
{
    Commit *commit = repo_commit(repo, oid, error);
    if (commit)
        g_ptr_array_add(commits, commit);
    return commit != NULL;
}

/* Adds the commits whose ids git prints. */
static bool list_commits(Repo *repo, const char *const *args, GPtrArray *commits, GError **error)
{
    int status = 0;
    g_autoptr(GString) ids = git_run(repo_git(repo), args, span_of(""), &status, error);
    Oid oid;
    for (Span rest = ids ? span_of_string(ids) : span_of(""), id; span_take(&rest, '\n', &id);)
        if (!(oid_parse(id, &oid) || fail_git_output(error, args[0])) ||
            !add_commit(repo, &oid, commits, error))
            return false;
    return ids != NULL;
}

static bool add_merge_bases(Repo *repo, const Oid *a, const char *b, GPtrArray *commits,
                            GError **error)
{
    return list_commits(repo, GIT_ARGS("merge-base", "--all", oid_hex(a).text, b), commits, error);
}

static bool has_parent(const Commit *commit, const Oid *oid)
{
    for (guint i = 0; i < commit->parents->len; i++)
        if (oid_equal(&g_array_index(commit->parents, Oid, i), oid))
            return true;
    return false;
}

/* `line` is a commit's id, followed by those of the parents that git walked to. */
static bool add_new_commit(Repo *repo, History *history, Span line, GError **error)
{
    Span id;
    Oid oid;
    if (!span_take(&line, ' ', &id) || !oid_parse(id, &oid))
        return fail_git_output(error, "rev-list");
    if (!add_commit(repo, &oid, history->commits, error))
        return false;
    const Commit *commit = history->commits->pdata[history->commits->len - 1];
    if (line.len == 0 && commit->parents->len > (has_parent(commit, &history->base->oid) ? 1 : 0))
        return fail(error,
                    "the history is cut off at commit %s, so what came before cannot be judged;\n"
                    "run `git fetch --unshallow`",
                    oid_hex(&oid).text);
    return true;
}

static bool list_new_commits(Repo *repo, History *history, char *const *upstreams, GError **error)
{
    g_autoptr(GString) range = g_string_new(oid_hex(&history->tip->oid).text);
    g_string_append_printf(range, "\n^%s\n", oid_hex(&history->base->oid).text);
    for (char *const *id = upstreams; *id; id++)
        g_string_append_printf(range, "^%s\n", *id);
    g_autoptr(GString) lines = git_run(
        repo_git(repo), GIT_ARGS("rev-list", "--topo-order", "--reverse", "--parents", "--stdin"),
        span_of_string(range), NULL, error);
    if (!lines)
        return false;

    size_t count = 0;
    for (Span rest = span_of_string(lines), line; span_take(&rest, '\n', &line);)
        count++;
    if (!within_count("new commits", count, GATE_COMMITS_MAX, error))
        return false;
    for (Span rest = span_of_string(lines), line; span_take(&rest, '\n', &line);)
        if (!add_new_commit(repo, history, line, error))
            return false;
    return true;
}

static bool find_starts(Repo *repo, History *history, bool from_merge_base, GError **error)
{
    const Oid *base = &history->base->oid;
    OidHex tip = oid_hex(&history->tip->oid);
    bool on_base = oid_equal(base, &history->tip->oid);
    for (guint i = 0; !on_base && i < history->commits->len; i++)
        on_base = has_parent(history->commits->pdata[i], base);

    if (!on_base && !list_commits(repo,
                                  GIT_ARGS("rev-list", "--max-count", REPLACED_MAX,
                                           oid_hex(base).text, "--not", tip.text),
                                  history->replaced, error))
        return false;
    if (!on_base && from_merge_base &&
        !add_merge_bases(repo, base, tip.text, history->starts, error))
        return false;
    return history->starts->len > 0 || add_commit(repo, base, history->starts, error);
}

static bool find_imports(Repo *repo, History *history, const char *upstream, GError **error)
{
    g_autoptr(GPtrArray) merged = commit_list_new();
    if (!add_merge_bases(repo, &history->tip->oid, upstream, merged, error))
        return false;
    const Commit *start = history->starts->pdata[0];
    for (guint i = 0; i < merged->len; i++) {
        const Commit *end = merged->pdata[i];
        g_autoptr(GPtrArray) forks = commit_list_new();
        if (!add_merge_bases(repo, &start->oid, oid_hex(&end->oid).text, forks, error))
            return false;
        for (guint k = 0; k < forks->len; k++) {
            Import import = {end->root, ((const Commit *)forks->pdata[k])->root};
            g_array_append_val(history->imports, import);
        }
    }
    return true;
}

static char **keep_present(Repo *repo, char *const *ids)
{
    g_autoptr(GStrvBuilder) present = g_strv_builder_new();
    for (Oid oid; *ids; ids++) {
        g_autoptr(Commit) commit =
            oid_parse(span_of(*ids), &oid) ? repo_commit(repo, &oid, NULL) : NULL;
        if (commit)
            g_strv_builder_add(present, *ids);
    }
    return g_strv_builder_end(present);
}

History *history_read(Repo *repo, const Oid *base, const Oid *tip, char *const *all_upstreams,
                      bool from_merge_base, GError **error)
{
    g_autoptr(History) history = g_new0(History, 1);
    history->commits = commit_list_new();
    history->replaced = commit_list_new();
    history->starts = commit_list_new();
    history->imports = g_array_new(FALSE, FALSE, sizeof(Import));

    /* The tip is read first because git would take a tag in its place, and skip the tag's text. */
    history->base = repo_commit(repo, base, error);
    history->tip = history->base ? repo_commit(repo, tip, error) : NULL;
    g_auto(GStrv) upstreams = history->tip ? keep_present(repo, all_upstreams) : NULL;
    if (!history->tip || !list_new_commits(repo, history, upstreams, error) ||
        !find_starts(repo, history, from_merge_base, error))
        return NULL;
    for (char *const *id = upstreams; *id; id++)
        if (!find_imports(repo, history, *id, error))
            return NULL;
    return g_steal_pointer(&history);
}
