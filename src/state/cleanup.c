#include "state/cleanup.h"

#include "base/fd.h"
#include "base/git.h"
#include "base/tree.h"
#include "sandbox/limits/cgroup.h"
#include "state/record_file.h"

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
    remove_from(scratch, SCRATCH_CACHES, NULL);
}

void cleanup_gate_files(const Scratch *scratch)
{
    for (const char *const *name = GIT_ARGS(SCRATCH_CHANGE_PACK, SCRATCH_OTHERS_PACK, SCRATCH_GATE);
         *name; name++)
        remove_from(scratch, *name, NULL);
}

bool cleanup_scratch(const Scratch *scratch, Workspace *workspace, const Record *record,
                     GError **error)
{
    if ((record && record->unchecked_dir) || record_status_is(record, STATUS_IDLE))
        return remove_from(scratch, SCRATCH_DISK, error);
    return (!workspace || workspace_release(workspace, error)) &&
           tree_remove(AT_FDCWD, scratch->path, error);
}

Workspace *cleanup_reopen_workspace(const Scratch *scratch, GError **error)
{
    Identity identity;
    g_autofree char *path = scratch_path(scratch, SCRATCH_WORKSPACE);
    return identity_choose(&identity, error) ? workspace_reopen(path, &identity, error) : NULL;
}

bool cleanup_run(const char *state, const char *id, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Scratch) scratch = scratch_adopt(state, id, &cause);
    if (!scratch && cause->code == ERROR_BUSY)
        return fail(error, "run %s is still going", id);
    g_autofree char *journal = scratch ? scratch_path(scratch, SCRATCH_CGROUPS) : NULL;
    if (journal)
        cgroup_remove_listed(journal, NULL);
    /* Releasing takes the run's files out of a checkout in the cache. If that cannot be done, the
     * next run to claim the checkout does it. */
    g_autoptr(Workspace) workspace = scratch ? cleanup_reopen_workspace(scratch, NULL) : NULL;
    if (workspace)
        workspace_release(workspace, NULL);
    g_autofree char *run_dir = state_run_path(state, id, NULL);
    return (!scratch || cleanup_scratch(scratch, NULL, NULL, error)) &&
           tree_remove(AT_FDCWD, run_dir, error);
}
