#include "change/work_tree/branch_move.h"

#include "base/text.h"

#include <unistd.h>

void branch_move_clear(BranchMove *move)
{
    g_free(move->ref);
    g_free(move->old_id);
    g_free(move->new_id);
    g_clear_pointer(&move->old_index, g_tree_unref);
    g_clear_pointer(&move->new_index, g_tree_unref);
}

/* *line is NULL if git's answer is "no". */
static bool ask(const Git *git, const char *const *args, char **line, GError **error)
{
    int status;
    g_autoptr(GString) output = git_run(git, args, span_of(""), &status, error);
    *line = output && status == 0 ? g_strdup(g_strchomp(output->str)) : NULL;
    return output != NULL;
}

bool branch_move_begin(BranchMove *move, const Repository *repository, GError **error)
{
    static const char *const marks[] = {"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD",
                                        "rebase-merge", "rebase-apply"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        g_autofree char *path = g_build_filename(repository->git_dir, marks[i], NULL);
        if (access(path, F_OK) == 0)
            return fail_as(ERROR_CONFLICT, error,
                           "git is halfway through a merge, rebase or cherry-pick in %s; "
                           "finish or abort that first",
                           repository->root);
    }
    Git git = repository_git(repository->root);
    if (!ask(&git, GIT_ARGS("symbolic-ref", "--quiet", "HEAD"), &move->ref, error))
        return false;
    move->ref = move->ref ?: g_strdup("HEAD");
    return ask(&git, GIT_ARGS("rev-parse", "--quiet", "--verify", "HEAD"), &move->old_id, error);
}

Entries *branch_move_read_index(const Repository *repository, Entries *paths, GError **error)
{
    Git git = repository_git(repository->root);
    g_autoptr(GString) list =
        git_run(&git, GIT_ARGS("-c", "core.fsmonitor=", "ls-files", "-z", "-v", "--stage"),
                span_of(""), NULL, error);
    if (!list)
        return NULL;
    g_autoptr(Entries) staged = entries_new();
    ENTRIES_FOREACH (node, paths)
        entries_set(staged, g_tree_node_key(node), &(Entry){0});
    for (Span rest = span_of_string(list), path, header;
         span_take(&rest, '\0', &path) && span_take(&path, '\t', &header);) {
        if (!g_tree_lookup(paths, path.data))
            continue;
        g_autofree char *text = span_dup(header); /* "tag mode id stage" */
        g_auto(GStrv) fields = g_strsplit(text, " ", 4);
        if (g_strv_length(fields) != 4 || !g_str_equal(fields[0], "H")) {
            /* A new entry would lose the mark, and a hidden edit would then be committed. */
            g_autofree char *name = text_safe(path.data, TEXT_ONE_LINE);
            error_set_as(ERROR_CONFLICT, error,
                         text[0] == 'M' ? "%s is unmerged in your index; resolve that first"
                                        : "%s is marked skip-worktree or assume-unchanged in your "
                                          "index; take the mark off first, or use --branch NAME",
                         name);
            return NULL;
        }
        Entry entry = entry_parse(fields[1], fields[2]);
        entries_set(staged, path.data, &entry);
    }
    return g_steal_pointer(&staged);
}

/* Whenever git writes an index, it may read a file with a recent time through its clean filter. */
static char **env_without_filters(const Repository *repository)
{
    char **env = g_get_environ();
    g_autofree const char **names =
        (const char **)g_hash_table_get_keys_as_array(repository->config, NULL);
    for (const char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "filter."))
            env = git_env_add_config(env, *name, "");
    return env;
}

static bool write_index(const Repository *repository, Entries *entries, GError **error)
{
    g_autoptr(GString) input = g_string_new(NULL);
    g_autofree char *no_id = g_strnfill(repository->sha256 ? 64 : 40, '0');
    ENTRIES_FOREACH (node, entries) {
        const Entry *entry = g_tree_node_value(node);
        g_string_append_printf(input, "%o %s\t%s%c", entry->mode, entry->mode ? entry->id : no_id,
                               (const char *)g_tree_node_key(node), '\0');
    }
    if (input->len == 0)
        return true;
    g_auto(GStrv) env = env_without_filters(repository);
    Git git = {.cwd = repository->root, .env = (const char *const *)env, .as_user = true};
    g_autoptr(GString) output =
        git_run(&git,
                GIT_ARGS(REPOSITORY_NO_HOOKS, "-c", "core.fsmonitor=", "update-index", "--replace",
                         "-z", "--index-info"),
                span_of_string(input), NULL, error);
    return output != NULL;
}

/* Git refuses if the branch is no longer at `from`. */
static bool set_head(const Repository *repository, const char *from, const char *to,
                     const char *why, GError **error)
{
    Git git = repository_git(repository->root);
    return git_run_fds(
        &git,
        to ? GIT_ARGS(REPOSITORY_NO_HOOKS, "update-ref", "-m", why, "HEAD", to, from ?: "")
           : GIT_ARGS(REPOSITORY_NO_HOOKS, "update-ref", "-m", why, "-d", "HEAD", from),
        -1, -1, NULL, error);
}

bool branch_move_forward(const BranchMove *move, const Repository *repository, GError **error)
{
    if (!write_index(repository, move->new_index, error))
        return false;
    if (set_head(repository, move->old_id, move->new_id, "postern apply", error))
        return true;
    write_index(repository, move->old_index, NULL);
    return false;
}

static bool find_position(const BranchMove *move, const Repository *repository, bool *is_moved,
                          GError **error)
{
    g_auto(BranchMove) now = {0};
    if (!branch_move_begin(&now, repository, error))
        return false;
    if (!g_str_equal(now.ref, move->ref))
        return fail_as(ERROR_CONFLICT, error,
                       "the run's commits were put on %s, which is not checked out; check it out, "
                       "then undo again",
                       g_str_equal(move->ref, "HEAD") ? move->new_id : move->ref);
    *is_moved = g_strcmp0(now.old_id, move->new_id) == 0;
    return *is_moved || g_strcmp0(now.old_id, move->old_id) == 0 ||
           fail_as(ERROR_CONFLICT, error,
                   "the branch has moved since the run's commits were put on it\n"
                   "to take them back with new commits: git revert %.12s%s%.12s",
                   move->old_id ?: "", move->old_id ? ".." : "", move->new_id);
}

bool branch_move_check_back(const BranchMove *move, const Repository *repository, GError **error)
{
    return find_position(move, repository, &(bool){0}, error);
}

/* Git may have pruned a blob that was only staged. */
static bool drop_pruned(const Repository *repository, Entries *entries, GError **error)
{
    g_autoptr(GString) ids = g_string_new(NULL);
    ENTRIES_FOREACH (node, entries)
        g_string_append_printf(ids, "%s\n", ((const Entry *)g_tree_node_value(node))->id);
    Git git = repository_git(repository->root);
    g_autoptr(GString) types = git_run(&git, GIT_ARGS("cat-file", "--batch-check=%(objecttype)"),
                                       span_of_string(ids), NULL, error);
    Span rest = types ? span_of_string(types) : span_of(""), type;
    ENTRIES_FOREACH (node, entries)
        if (span_take(&rest, '\n', &type) && !span_is(type, "blob"))
            *(Entry *)g_tree_node_value(node) = (Entry){0};
    return types != NULL;
}

bool branch_move_back(const BranchMove *move, const Repository *repository, GError **error)
{
    bool is_moved;
    g_autoptr(Entries) staged = find_position(move, repository, &is_moved, error)
                                    ? branch_move_read_index(repository, move->new_index, error)
                                    : NULL;
    if (!staged)
        return false;
    g_autoptr(Entries) restored = entries_new();
    ENTRIES_FOREACH (node, move->new_index) {
        const char *path = g_tree_node_key(node);
        if (entry_equal(entries_get(staged, path), g_tree_node_value(node)))
            entries_set(restored, path, entries_get(move->old_index, path));
    }
    if (!drop_pruned(repository, restored, error) || !write_index(repository, restored, error))
        return false;
    if (!is_moved || set_head(repository, move->new_id, move->old_id, "postern undo", error))
        return true;
    write_index(repository, staged, NULL);
    return false;
}
