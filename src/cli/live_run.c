#include "cli/live_run.h"

#include "state/record_file.h"
#include "state/state.h"
#include "summary/summary.h"
#include "workspace/repository.h"

enum {
    LISTED_MAX = 20
};

static void list_run(GString *list, guint place, const Record *record)
{
    g_autofree char *command = summary_command(record);
    if (place < LISTED_MAX)
        g_string_append_printf(list, "\n%s  %.60s", record->part_of ?: record->id, command);
}

static Record *find_with_status(const char *state, const char *root, RunStatus status,
                                GError **error)
{
    g_autoptr(Record) found = NULL;
    g_autoptr(GString) here = g_string_new(NULL), elsewhere = g_string_new(NULL);
    guint count = 0, others = 0;
    g_auto(GStrv) ids = state_list(state, "scratch");
    for (char **id = ids; *id; id++) {
        g_autoptr(Record) record = record_load(state, *id, NULL);
        if (!record_status_is(record, status) || record->purpose != PURPOSE_USERS)
            continue;
        const char *path = record->repository.mirror_of ? NULL : record->repository.path;
        if (g_strcmp0(path, root) != 0 || (!path && record->part_of)) {
            if (!record->part_of)
                list_run(elsewhere, others++, record);
            continue;
        }
        list_run(here, count++, record);
        if (!found)
            found = g_steal_pointer(&record);
    }
    if (count == 1)
        return g_steal_pointer(&found);
    if (count > 1)
        error_set(error, "%u runs are live here; name one of them:%s", count, here->str);
    else
        error_set_as(ERROR_NOT_FOUND, error, "no run is live here%s%s",
                     others > 0 ? "; for one of another place, name it:" : "", elsewhere->str);
    return NULL;
}

Record *live_run_find(const char *state, bool takes_idle, GError **error)
{
    g_autoptr(Repository) repository = repository_open(".", NULL);
    const char *root = repository ? repository->root : NULL;
    g_autoptr(GError) running = NULL, idle = NULL;
    Record *record = find_with_status(state, root, STATUS_RUNNING, &running);
    if (!record && takes_idle && running->code == ERROR_NOT_FOUND)
        record = find_with_status(state, root, STATUS_IDLE, &idle);
    if (!record)
        g_propagate_error(error, idle && idle->code != ERROR_NOT_FOUND ? g_steal_pointer(&idle)
                                                                       : g_steal_pointer(&running));
    return record;
}
