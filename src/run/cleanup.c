#include "run/cleanup.h"

#include "base/fd.h"
#include "base/tree.h"
#include "run/harvest.h"
#include "run/record.h"
#include "run/thread_files.h"
#include "sandbox/cgroup.h"

#include <fcntl.h>

static bool remove_from(const Scratch *scratch, const char *name, GError **error)
{
    g_autofree char *path = scratch_path(scratch, name);
    return tree_remove(AT_FDCWD, path, error);
}

void cleanup_disk(const Scratch *scratch)
{
    /* cleanup_scratch() tries again, and reports a failure. */
    remove_from(scratch, SCRATCH_DISK, NULL);
}

bool cleanup_scratch(const Scratch *scratch, Workspace *workspace, const json_t *record,
                     GError **error)
{
    if (json_get_string(record, "kept_files") || record_status_is(record, STATUS_IDLE))
        return remove_from(scratch, SCRATCH_DISK, error);
    return (!workspace || workspace_release(workspace, error)) &&
           tree_remove(AT_FDCWD, scratch->path, error);
}

Workspace *cleanup_reopen(const Scratch *scratch, GError **error)
{
    Identity identity;
    g_autofree char *path = scratch_path(scratch, SCRATCH_WORKSPACE);
    return identity_choose(&identity, error) ? workspace_reopen(path, &identity, error) : NULL;
}

static bool keep_as_interrupted(const char *state, const Scratch *scratch, json_t *record,
                                Workspace **workspace, const Observer *observer, GError **error)
{
    record_add_network(state, record);
    bool is_thread = record_is_open_thread(record);
    record_set(record, "status", json_string(is_thread ? STATUS_IDLE : STATUS_INTERRUPTED));
    if (json_is_object(json_object_get(record, "repository"))) {
        if (!(*workspace = cleanup_reopen(scratch, error)))
            return false;
        harvest_run(&(Harvest){state, scratch, *workspace, NULL, observer}, record);
    }
    if (!record_save(state, record, error))
        return false;
    if (json_get_string(record, "tip") && !is_thread) {
        g_autofree char *text = g_strdup_printf(
            "run %s was interrupted; its work is kept: postern show %s", scratch->id, scratch->id);
        observer->notice(observer->data, text);
    }
    return true;
}

static bool recover(const char *state, const Scratch *scratch, const Observer *observer,
                    GError **error)
{
    g_autofree char *journal = scratch_path(scratch, SCRATCH_CGROUPS);
    if (!cgroup_remove_listed(journal, error))
        return false;
    cleanup_disk(scratch);

    AUTO_CLOSE int lock G_GNUC_UNUSED = thread_lock(state, scratch->id, NULL);
    GError *cause = NULL;
    g_autoptr(json_t) record = record_load(state, scratch->id, &cause);
    g_autoptr(Workspace) workspace = NULL;
    if (!record) {
        /* With no record, no command was started. */
        bool missing = cause->code == ENOENT;
        g_propagate_error(missing ? NULL : error, cause);
        g_autofree char *run_dir = state_run_path(state, scratch->id, NULL);
        if (!missing || !tree_remove(AT_FDCWD, run_dir, error))
            return false;
    } else if (record_status_is(record, STATUS_RUNNING) &&
               !keep_as_interrupted(state, scratch, record, &workspace, observer, error)) {
        return false;
    }
    return cleanup_scratch(scratch, workspace, record, error) &&
           (!record_status_is(record, STATUS_IDLE) || thread_mark_idle(scratch, false, error));
}

void cleanup_abandoned(const char *state, const Observer *observer)
{
    g_auto(GStrv) ids = state_list(state, "scratch");
    for (char **id = ids; *id; id++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Scratch) scratch =
            thread_is_marked_idle(state, *id) ? NULL : scratch_adopt(state, *id, NULL);
        if (scratch && !recover(state, scratch, observer, &error)) {
            g_autofree char *text =
                g_strdup_printf("cannot clean up after run %s: %s\nto give it up: postern rm %s",
                                *id, error->message, *id);
            observer->notice(observer->data, text);
        }
    }
}

bool cleanup_retry(const char *state, json_t *record, const Observer *observer, GError **error)
{
    const char *id = json_get_string(record, "id");
    if (record_status_is(record, STATUS_RUNNING))
        return fail(error, "run %s is still going", id);
    if (!json_get_string(record, "kept_files"))
        return fail(error, "run %s has nothing left to recover", id);
    g_autoptr(Scratch) scratch = scratch_adopt(state, id, error);
    g_autoptr(Workspace) workspace = scratch ? cleanup_reopen(scratch, error) : NULL;
    if (!workspace)
        return false;
    harvest_run(&(Harvest){state, scratch, workspace, NULL, observer}, record);
    return record_save(state, record, error) && cleanup_scratch(scratch, workspace, record, error);
}

bool cleanup_run(const char *state, const char *id, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Scratch) scratch = scratch_adopt(state, id, &cause);
    if (!scratch && cause->code == EWOULDBLOCK)
        return fail(error, "run %s is still going", id);
    g_autofree char *journal = scratch ? scratch_path(scratch, SCRATCH_CGROUPS) : NULL;
    if (journal)
        cgroup_remove_listed(journal, NULL);
    /* Releasing takes the run's files out of a checkout in the cache. If that cannot be done, the
     * next run to claim the checkout does it. */
    g_autoptr(Workspace) workspace = scratch ? cleanup_reopen(scratch, NULL) : NULL;
    if (workspace)
        workspace_release(workspace, NULL);
    g_autofree char *run_dir = state_run_path(state, id, NULL);
    return (!scratch || cleanup_scratch(scratch, NULL, NULL, error)) &&
           tree_remove(AT_FDCWD, run_dir, error);
}
