#include "state/run_lookup.h"

#include "base/file.h"
#include "base/tree.h"
#include "state/record_file.h"
#include "state/run_names.h"
#include "state/state.h"
#include "workspace/location.h"

#include <unistd.h>

enum {
    LAST_SEARCH_MAX = 200
};

/* Returns the id that "last" means, among `ids`, which are newest first. A run on a mirror belongs
 * to no directory, like one with no repository, so it counts wherever the user is. */
static const char *find_last(const char *state, char **ids)
{
    g_autofree char *cwd = realpath(".", NULL);
    const char *without_repository = NULL, *newest = NULL;
    for (size_t i = 0; cwd && ids[i] && i < LAST_SEARCH_MAX; i++) {
        g_autoptr(Record) record = record_load(state, ids[i], NULL);
        const char *repository =
            !record || record->repository.mirror_of ? NULL : record->repository.path;
        if (repository && path_is_within(cwd, repository))
            return without_repository ?: ids[i];
        if (record && (record->part_of || record->purpose == PURPOSE_SETUP))
            continue;
        if (!repository && !newest)
            return ids[i];
        newest = newest ?: ids[i];
        if (!repository)
            without_repository = without_repository ?: ids[i];
    }
    return newest ?: ids[0];
}

char *run_lookup(const char *state, const char *word, GError **error)
{
    char *named = run_name_find(state, word);
    if (named)
        return named;
    if (!g_str_equal(word, "last"))
        return state_complete_id(state, word, error);
    g_auto(GStrv) ids = state_list(state, "runs");
    if (!ids[0])
        error_set(error, "there are no runs yet; start one with `postern run -- COMMAND`");
    return g_strdup(find_last(state, ids));
}

/* Whether `dir` is in the work tree at `top`, and in no other repository within that. */
static bool is_in_work_tree(const char *dir, const char *top)
{
    if (!path_is_within(dir, top))
        return false;
    g_autofree char *at = g_strdup(dir);
    for (; strlen(at) > strlen(top); *strrchr(at, '/') = '\0') {
        g_autofree char *git = g_build_filename(at, ".git", NULL);
        if (access(git, F_OK) == 0)
            return false;
    }
    return true;
}

bool run_started_in(const Record *record, const char *dir)
{
    const char *path = record->repository.path;
    return record->limits && record->purpose == PURPOSE_USERS &&
           (dir && path ? is_in_work_tree(dir, path) : !dir && !path);
}

RunScope run_scope_here(void)
{
    char *top = location_current_top();
    return (RunScope){top, top ? location_identity(top) : NULL};
}

void run_scope_clear(RunScope *scope)
{
    g_free(scope->top);
    g_free(scope->identity);
}

bool run_scope_has(const RunScope *scope, const Record *record)
{
    const RunRepository *repository = &record->repository;
    return !scope->top || g_strcmp0(repository->path, scope->top) == 0 ||
           (scope->identity && g_strcmp0(repository->identity, scope->identity) == 0);
}
