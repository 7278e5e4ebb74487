#include "capture/work_trees.h"

#include "base/fd.h"
#include "base/tree.h"
#include "capture/uncommitted_files.h"
#include "change/commits/change_set.h"

#include <fcntl.h>

#define SCRATCH_INDEX CAPTURE_SCRATCH "/index"
#define LINKED_MANIFEST CAPTURE_SCRATCH "/manifest"

/* A work tree as capture finds it. */
typedef struct {
    RunGit git;
    const char *top;
    const char *prefix; /* its path in the main work tree; "" if it is that one, or is not in it */
} Place;

static void report_paths(GString *report, const char *type, Entries *paths, const Place *place,
                         const char *value)
{
    ENTRIES_FOREACH (node, paths) {
        g_autofree char *path = work_tree_join(place->prefix, g_tree_node_key(node));
        report_line(report, type, path, value);
    }
}

/* `search` lacks only the work tree. */
static bool read_files(const Job *job, const Place *place, Search search, Result *result,
                       GError **error)
{
    AUTO_CLOSE int tree_fd = open(place->top, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (tree_fd < 0)
        return fail_errno(error, "cannot open %s", place->top);
    Git git = {.cwd = place->top, .git_dir = job->git.git_dir};
    WorkTree tree = {.git = &git, .index_path = SCRATCH_INDEX, .sha256 = job->sha256};
    search.tree = &tree;
    search.tree_fd = tree_fd;
    g_auto(Leftovers) found = {0};
    if (!leftovers_find(&search, &found, error))
        return false;

    entries_add_all(result->edits, found.edits);
    ENTRIES_FOREACH (node, found.large) {
        g_autofree char *path = work_tree_join(place->prefix, g_tree_node_key(node));
        entries_set(result->large, path, g_tree_node_value(node));
    }
    report_paths(result->notes, "inexact", found.inexact, place, result->source);
    report_paths(job->report, "ignored", found.ignored, place, result->source);
    report_paths(job->report, "submodule", found.submodule, place, result->source);
    report_paths(job->report, "not_kept", found.deleted, place, CAPTURE_WHY_DELETED);
    const char *halfway = run_git_halfway(&place->git, search.index);
    if (halfway)
        report_line(result->notes, "halfway", halfway, NULL);
    if (g_tree_nnodes(found.untracked) == 0)
        return true;

    /* The user's own untracked files need no line. */
    g_autoptr(Entries) removed = entries_new();
    if (job->head && !entries_diff(&job->git, job->head, result->head, NULL, removed, error))
        return false;
    ENTRIES_FOREACH (node, found.untracked) {
        g_autofree char *escaped = g_strescape(g_tree_node_key(node), NULL);
        if (g_tree_lookup(removed, g_tree_node_key(node)))
            g_string_append_printf(result->trailers, CHANGE_SET_UNTRACKED_LINE "%s", escaped);
    }
    return true;
}

/* The paths of the linked work trees that lie below `prefix`, from there. */
static void add_linked_paths(const Job *job, const char *prefix, Entries *paths)
{
    ENTRIES_FOREACH (node, job->linked) {
        const char *path = g_tree_node_key(node);
        if (path_is_within(path, prefix) && !g_str_equal(path, prefix))
            entries_set(paths, path + strlen(prefix) + 1, g_tree_node_value(node));
    }
}

Result *work_trees_read_main(const Job *job, GError **error)
{
    const RunGit *git = &job->run_git;
    g_autofree char *head = job->reads_commits ? run_git_resolve(git, "HEAD") : NULL;
    g_autofree char *merge_head = head ? run_git_resolve(git, "MERGE_HEAD") : NULL;
    /* On the base, the edits are just what the run did, and the user's files need no look. */
    bool has_stayed = !head || g_strcmp0(head, job->head) == 0;
    g_autoptr(Result) result = result_new("change", NULL, has_stayed ? job->base : head);
    result->merge_head = g_steal_pointer(&merge_head);

    g_autoptr(Entries) supplied = entries_new();
    g_autoptr(Entries) content = entries_new();
    g_autoptr(Entries) committed = entries_new();
    g_autoptr(Entries) withheld = entries_new();
    entries_add_all(withheld, job->included);
    entries_add_all(withheld, job->linked);
    ENTRIES_FOREACH (node, job->included)
        report_line(job->report, "included", g_tree_node_key(node), NULL);
    bool is_idle = has_stayed && g_tree_nnodes(job->touched) <= 1 &&
                   g_tree_lookup(job->touched, ".git") != NULL;
    if ((!is_idle && !g_str_equal(job->checkout, job->base) &&
         !entries_diff(&job->git, job->base, job->checkout, supplied, content, error)) ||
        (!has_stayed && !entries_diff(&job->git, job->base, head, NULL, committed, error)))
        return NULL;
    g_autoptr(IndexFile) index = is_idle ? NULL : run_git_index(git, job->sha256);
    Search search = {.manifest = job->manifest,
                     .index = index,
                     .supplied = supplied,
                     .committed = committed,
                     .touched = job->touched,
                     .withheld = withheld};
    return read_files(job, &(Place){*git, CAPTURE_TREE, ""}, search, result, error)
               ? g_steal_pointer(&result)
               : NULL;
}

/* No survey says what the run touched there, so all of it is read. */
static bool read_linked_files(const Job *job, const Place *place, Result *result, GError **error)
{
    Git git = {job->git.cwd, job->git.git_dir, GIT_ARGS("GIT_INDEX_FILE=" LINKED_MANIFEST)};
    if (!git_run_fds(&git, GIT_ARGS("read-tree", result->head), -1, -1, NULL, error))
        return false;
    g_autoptr(IndexFile) manifest = index_file_read(AT_FDCWD, LINKED_MANIFEST, job->sha256, error);
    g_autoptr(DIR) top = manifest ? tree_open(AT_FDCWD, place->top) : NULL;
    if (!top)
        return manifest && fail_errno(error, "cannot open %s", place->top);
    g_autoptr(Entries) everything = entries_new();
    for (struct dirent *entry; (entry = tree_next(top));)
        entries_set(everything, entry->d_name, &(Entry){0});
    /* After `git worktree add --no-checkout` there is no index, and no file is missing. */
    g_autoptr(IndexFile) index = run_git_index(&place->git, job->sha256);
    for (size_t i = 0; index && i < manifest->count; i++)
        if (!entries_find_above(everything, manifest->items[i].path))
            entries_set(everything, manifest->items[i].path, &(Entry){0});

    g_autoptr(Entries) none = entries_new();
    g_autoptr(Entries) withheld = entries_new();
    entries_add_all(withheld, job->included);
    if (*place->prefix)
        add_linked_paths(job, place->prefix, withheld);
    Search search = {.manifest = manifest,
                     .index = index,
                     .supplied = none,
                     .committed = none,
                     .touched = everything,
                     .withheld = withheld};
    return read_files(job, place, search, result, error);
}

static Result *read_linked(const Job *job, const char *name)
{
    g_autofree char *dir = g_strconcat(".git/worktrees/", name, NULL);
    RunGit git = {job->run_git.tree_fd, dir};
    g_autofree char *head = job->reads_commits ? run_git_resolve(&git, "HEAD") : NULL;
    if (!head) {
        report_line(job->report, "not_kept", name, CAPTURE_WHY_UNREADABLE);
        return NULL;
    }
    Result *result = result_new("worktree", g_strdup(name), head);
    g_autofree char *prefix = run_git_locate(&git, job->place);
    if (prefix && !g_tree_lookup(job->linked, prefix))
        return result;
    g_autofree char *top = prefix ? g_build_filename(CAPTURE_TREE, prefix, NULL)
                                  : g_build_filename(CAPTURE_WORKTREES, name, NULL);
    result->source = prefix ? NULL : result->name;
    result->merge_head = run_git_resolve(&git, "MERGE_HEAD");
    if (access(top, F_OK) < 0)
        report_line(job->report, "not_kept", name, CAPTURE_WHY_GONE);
    else if (!read_linked_files(job, &(Place){git, top, prefix ?: ""}, result, NULL))
        report_line(job->report, "not_kept", name, CAPTURE_WHY_UNREADABLE);
    return result;
}

void work_trees_read_linked(const Job *job, GPtrArray *results)
{
    g_autoptr(GPtrArray) names = run_git_worktrees(&job->run_git);
    for (guint i = 0; i < names->len; i++) {
        Result *result = i < CAPTURE_RESULTS_MAX ? read_linked(job, names->pdata[i]) : NULL;
        if (result)
            g_ptr_array_add(results, result);
        else if (i >= CAPTURE_RESULTS_MAX)
            report_line(job->report, "not_kept", names->pdata[i], CAPTURE_WHY_TOO_MANY);
    }
}
