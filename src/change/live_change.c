#include "change/live_change.h"

#include "base/channel.h"
#include "base/fd.h"
#include "base/helper.h"
#include "change/collect.h"
#include "change/recovery.h"
#include "change/worktree_rescue.h"
#include "credentials/run_secrets.h"
#include "sandbox/mounts/tmpfs_roots.h"
#include "state/artifacts.h"
#include "state/cleanup.h"
#include "state/full_disk.h"
#include "state/record_file.h"

/* Receives the sandbox's tmpfs directories from the supervisor, and copies out the git worktrees
 * that the run has made in its temporary directories. */
static void copy_worktrees(const RunConnection *connection, const Scratch *scratch,
                           const Workspace *workspace, const char *disk_dir)
{
    g_autoptr(GArray) tmpfs = tmpfs_roots_new();
    for (int fd = -1; !connection->is_suspended; fd = -1) {
        g_autoptr(json_t) message = channel_receive(connection->socket, &fd, NULL);
        g_autofree char *path = helper_decode_path(json_object_get(message, "path"));
        if (!path)
            break;
        tmpfs_roots_add(tmpfs, path, fd);
    }
    worktree_rescue(&(WorktreeRescue){scratch, workspace, disk_dir, tmpfs, .is_live = true});
}

/* Connects to the supervisor. If that is stopped, the run's secrets are taken from the store. */
static bool reach(const char *state, const Record *record, RunConnection *connection,
                  GError **error)
{
    if (run_connect(connection, state, record->part_of ?: record->id, RUN_REQUEST_FILES))
        return true;
    return connection->is_suspended
               ? run_secrets_load(state, record, &connection->secrets, error)
               : fail_as(ERROR_NO_ANSWER, error, "run %s does not answer", record->id);
}

/* The caller sets the state, the observer, the approvals and `keeps_date` in `collection`. */
static bool collect(Collection collection, Record *record, const RunConnection *connection,
                    GError **error)
{
    g_autofree char *id = g_strdup(record->id);
    g_autofree char *path = state_scratch_path(collection.state, id, NULL);
    g_autofree char *disk_dir =
        state_scratch_path(collection.state, record->part_of ?: id, SCRATCH_DISK);
    Scratch scratch = {id, path, -1};
    g_autoptr(Workspace) workspace = cleanup_reopen_workspace(&scratch, error);
    if (!workspace)
        return false;
    copy_worktrees(connection, &scratch, workspace, disk_dir);
    collection.scratch = &scratch;
    collection.workspace = workspace;
    collection.secrets = connection->secrets;
    collection.is_live = true;
    collect_run(&collection, record);
    return true;
}

bool live_change_refresh(const char *state, Record *record, RunConnection *connection,
                         GError **error)
{
    return reach(state, record, connection, error) &&
           collect((Collection){state, .observer = &observer_silent, .keeps_date = true}, record,
                   connection, error);
}

static bool collect_and_save(const char *state, Record *record, const RunConnection *connection,
                             const Approvals *approvals, const Observer *observer, GError **error)
{
    if (!record->part_of) {
        g_autofree char *path = state_scratch_path(state, record->id, NULL);
        record_add_network(state, record);
        artifacts_collect(state, &(Scratch){record->id, path, -1}, connection->secrets, record);
    }
    Approvals asking = approvals ? *approvals : (Approvals){0};
    asking.secrets = connection->secrets;
    Collection collection = {state, .observer = observer, .approvals = approvals ? &asking : NULL};
    return (!record->repository.path || collect(collection, record, connection, error)) &&
           record_save(state, record, error);
}

bool live_change_wait(const char *state, const char *id, const Observer *observer,
                      unsigned *waited_ms, GError **error)
{
    g_usleep(RUN_RETRY_MS * 1000L);
    if (!recovery_finish(state, id, observer, NULL, error))
        return false;
    return (*waited_ms += RUN_RETRY_MS) < RUN_ANSWER_TIMEOUT_MS ||
           fail(error,
                "the process that supervises run %s does not answer; try again, or see `postern "
                "show %s`",
                id, id);
}

Record *live_change_collect(const char *state, const char *id, const Approvals *approvals,
                            const Observer *observer, int *lock, GError **error)
{
    for (unsigned waited_ms = 0;;) {
        g_autoptr(Record) record = record_load_locked(state, id, lock, error);
        if (!record_status_is(record, STATUS_RUNNING))
            return g_steal_pointer(&record);
        g_auto(RunConnection) connection = RUN_CONNECTION_CLOSED;
        g_autoptr(GError) cause = NULL;
        if (reach(state, record, &connection, &cause) &&
            collect_and_save(state, record, &connection, approvals, observer, &cause))
            return g_steal_pointer(&record);
        if (cause->code != ERROR_NO_ANSWER) {
            full_disk_explain(state, NULL, &cause);
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        close_fd(lock);
        if (!live_change_wait(state, id, observer, &waited_ms, error))
            return NULL;
    }
}
