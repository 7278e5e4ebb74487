#include "capture/work_trees.h"

#include "base/fd.h"
#include "base/tree.h"
#include "capture/uncommitted_files.h"
#include "change/commits/change_set.h"
#include "workspace/git/linked_worktree.h"

#include <fcntl.h>

#define SCRATCH_INDEX CAPTURE_SCRATCH "/index"
#define LINKED_INDEX CAPTURE_SCRATCH "/linked-index"

/* A work tree as capture finds it. */
typedef struct {
    RunRepo git;
    const char *top;
    const char *prefix; /* its path in the main work tree; "" if it is that one, or is not in it */
} TreeLocation;

static void report_paths(GString *report, CaptureLineType type, Entries *paths,
                         const TreeLocation *location, const char *value)
{
    ENTRIES_FOREACH (node, paths) {
        g_autofree char *path = work_tree_join(location->prefix, g_tree_node_key(node));
        report_line(report, type, path, value);
    }
}

/* Adds the work tree's uncommitted files to `result`. The caller sets all of `search` but the
 * tree. */
static bool read_files(const Context *context, const TreeLocation *location, Search search,
                       Result *result, GError **error)
{
    AUTO_CLOSE int tree_fd = open(location->top, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (tree_fd < 0)
        return fail_errno(error, "cannot open %s", location->top);
    Git git = {.cwd = location->top, .git_dir = context->git.git_dir};
    WorkTree tree = {.git = &git, .index_path = SCRATCH_INDEX, .sha256 = context->sha256};
    search.tree = &tree;
    search.tree_fd = tree_fd;
    search.is_live = context->is_live;
    g_autofree char *written = g_build_filename(CAPTURE_WRITTEN, location->prefix, NULL);
    AUTO_CLOSE int written_fd = result->source ? -1 : open(written, O_PATH | O_CLOEXEC);
    search.written_fd = written_fd;
    g_auto(UncommittedFiles) found = {0};
    if (!uncommitted_files_find(&search, &found, error))
        return false;

    entries_add_all(result->edits, found.edits);
    ENTRIES_FOREACH (node, found.large) {
        g_autofree char *path = work_tree_join(location->prefix, g_tree_node_key(node));
        entries_set(result->large, path, g_tree_node_value(node));
    }
    report_paths(result->report_lines, CAPTURE_LINE_INEXACT, found.inexact, location,
                 result->source);
    ENTRIES_FOREACH (node, found.busy)
        report_line(result->report_lines, CAPTURE_LINE_BUSY, g_tree_node_key(node), NULL);
    report_paths(context->report, CAPTURE_LINE_IGNORED, found.ignored, location, result->source);
    report_paths(context->report, CAPTURE_LINE_SUBMODULE, found.submodule, location,
                 result->source);
    report_paths(context->report, CAPTURE_LINE_NOT_KEPT, found.deleted, location,
                 CAPTURE_WHY_DELETED);
    const char *halfway = run_repo_halfway(&location->git, search.index);
    if (halfway)
        report_line(result->report_lines, CAPTURE_LINE_HALFWAY, halfway, NULL);
    if (g_tree_nnodes(found.untracked) == 0)
        return true;

    /* The user's own untracked files need no line. */
    g_autoptr(Entries) removed = entries_new();
    if (context->head &&
        !entries_diff(&context->git, context->head, result->head, NULL, removed, error))
        return false;
    ENTRIES_FOREACH (node, found.untracked) {
        g_autofree char *escaped = g_strescape(g_tree_node_key(node), NULL);
        if (g_tree_lookup(removed, g_tree_node_key(node)))
            g_string_append_printf(result->trailers, CHANGE_SET_UNTRACKED_LINE "%s", escaped);
    }
    return true;
}

/* The paths of the linked work trees that lie below `prefix`, from there. */
static void add_linked_paths(const Context *context, const char *prefix, Entries *paths)
{
    ENTRIES_FOREACH (node, context->linked) {
        const char *path = g_tree_node_key(node);
        if (path_is_within(path, prefix) && !g_str_equal(path, prefix))
            entries_set(paths, path + strlen(prefix) + 1, g_tree_node_value(node));
    }
}

Result *work_trees_read_main(const Context *context, GError **error)
{
    const RunRepo *git = &context->run_repo;
    g_autofree char *head = context->reads_commits ? run_repo_resolve(git, "HEAD") : NULL;
    g_autofree char *merge_head = head ? run_repo_resolve(git, "MERGE_HEAD") : NULL;
    /* On the base, the edits are just what the run did, and the user's files need no look. */
    bool has_stayed = !head || g_strcmp0(head, context->head) == 0;
    g_autoptr(Result) result =
        result_new(CAPTURE_LINE_CHANGE, NULL, has_stayed ? context->base : head);
    result->merge_head = g_steal_pointer(&merge_head);

    g_autoptr(Entries) external = entries_new();
    g_autoptr(Entries) content = entries_new();
    g_autoptr(Entries) committed = entries_new();
    g_autoptr(Entries) excluded = entries_new();
    entries_add_all(excluded, context->included);
    entries_add_all(excluded, context->linked);
    ENTRIES_FOREACH (node, context->included)
        report_line(context->report, CAPTURE_LINE_INCLUDED, g_tree_node_key(node), NULL);
    bool is_idle = has_stayed && g_tree_nnodes(context->touched) <= 1 &&
                   g_tree_lookup(context->touched, ".git") != NULL;
    if ((!is_idle && !g_str_equal(context->checkout, context->first_base) &&
         !entries_diff(&context->git, context->first_base, context->checkout, external, content,
                       error)) ||
        (!g_str_equal(result->head, context->first_base) &&
         !entries_diff(&context->git, context->first_base, result->head, NULL, committed, error)))
        return NULL;
    g_autoptr(IndexFile) index = is_idle ? NULL : run_repo_index(git, context->sha256);
    Search search = {.checkout_index = context->checkout_index,
                     .index = index,
                     .external = external,
                     .committed = committed,
                     .touched = context->touched,
                     .excluded = excluded};
    return read_files(context, &(TreeLocation){*git, CAPTURE_TREE, ""}, search, result, error)
               ? g_steal_pointer(&result)
               : NULL;
}

/* There is no list of touched paths for a linked worktree, so all of it is read. */
static bool read_linked_files(const Context *context, const TreeLocation *location, Result *result,
                              GError **error)
{
    Git git = {context->git.cwd, context->git.git_dir, GIT_ARGS("GIT_INDEX_FILE=" LINKED_INDEX)};
    if (!git_run_fds(&git, GIT_ARGS("read-tree", result->head), -1, -1, NULL, error))
        return false;
    g_autoptr(IndexFile) checkout_index =
        index_file_read(AT_FDCWD, LINKED_INDEX, context->sha256, error);
    g_autoptr(DIR) top = checkout_index ? tree_open(AT_FDCWD, location->top) : NULL;
    if (!top)
        return checkout_index && fail_errno(error, "cannot open %s", location->top);
    g_autoptr(Entries) everything = entries_new();
    for (struct dirent *entry; (entry = tree_next(top));)
        entries_set(everything, entry->d_name, &(Entry){0});
    /* After `git worktree add --no-checkout` there is no index, and no file is missing. */
    g_autoptr(IndexFile) index = run_repo_index(&location->git, context->sha256);
    for (size_t i = 0; index && i < checkout_index->count; i++)
        if (!entries_find_above(everything, checkout_index->items[i].path))
            entries_set(everything, checkout_index->items[i].path, &(Entry){0});

    g_autoptr(Entries) none = entries_new();
    g_autoptr(Entries) excluded = entries_new();
    entries_add_all(excluded, context->included);
    if (*location->prefix)
        add_linked_paths(context, location->prefix, excluded);
    Search search = {.checkout_index = checkout_index,
                     .index = index,
                     .external = none,
                     .committed = none,
                     .touched = everything,
                     .excluded = excluded};
    return read_files(context, location, search, result, error);
}

static Result *read_linked(const Context *context, const char *name)
{
    g_autofree char *dir = g_strconcat(LINKED_WORKTREES_GIT_DIR "/", name, NULL);
    RunRepo git = {context->run_repo.tree_fd, dir};
    g_autofree char *head = context->reads_commits ? run_repo_resolve(&git, "HEAD") : NULL;
    if (!head) {
        report_line(context->report, CAPTURE_LINE_NOT_KEPT, name, CAPTURE_WHY_UNREADABLE);
        return NULL;
    }
    Result *result = result_new(CAPTURE_LINE_WORKTREE, g_strdup(name), head);
    g_autofree char *prefix = run_repo_locate(&git, context->main_top);
    if (prefix && !g_tree_lookup(context->linked, prefix))
        return result;
    g_autofree char *top = prefix ? g_build_filename(CAPTURE_TREE, prefix, NULL)
                                  : g_build_filename(CAPTURE_WORKTREES, name, NULL);
    result->source = prefix ? NULL : result->name;
    result->merge_head = run_repo_resolve(&git, "MERGE_HEAD");
    if (access(top, F_OK) < 0)
        report_line(context->report, CAPTURE_LINE_NOT_KEPT, name, CAPTURE_WHY_GONE);
    else if (!read_linked_files(context, &(TreeLocation){git, top, prefix ?: ""}, result, NULL))
        report_line(context->report, CAPTURE_LINE_NOT_KEPT, name, CAPTURE_WHY_UNREADABLE);
    return result;
}

void work_trees_read_linked(const Context *context, GPtrArray *results)
{
    g_autoptr(GPtrArray) names = run_repo_worktrees(&context->run_repo);
    for (guint i = 0; i < names->len; i++) {
        Result *result = i < CAPTURE_RESULTS_MAX ? read_linked(context, names->pdata[i]) : NULL;
        if (result)
            g_ptr_array_add(results, result);
        else if (i >= CAPTURE_RESULTS_MAX)
            report_line(context->report, CAPTURE_LINE_NOT_KEPT, names->pdata[i],
                        CAPTURE_WHY_TOO_MANY);
    }
}
