#include "state/run_lookup.h"

#include "base/file.h"
#include "base/tree.h"
#include "state/record_file.h"
#include "state/state.h"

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
    if (!g_str_equal(word, "last"))
        return state_complete_id(state, word, error);
    g_auto(GStrv) ids = state_list(state, "runs");
    if (!ids[0])
        error_set(error, "there are no runs yet; start one with `postern run -- COMMAND`");
    return g_strdup(find_last(state, ids));
}
