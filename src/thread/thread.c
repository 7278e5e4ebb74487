#include "thread/thread.h"

#include "base/channel.h"
#include "base/fd.h"
#include "base/helper.h"
#include "change/collect.h"
#include "change/recovery.h"
#include "change/worktree_rescue.h"
#include "sandbox/mounts/tmpfs_roots.h"
#include "state/artifacts.h"
#include "state/cleanup.h"
#include "state/full_disk.h"
#include "state/record_file.h"
#include "state/thread_files.h"

#include <sys/socket.h>

/* Receives the sandbox's tmpfs directories from the supervisor, and copies out the git worktrees
 * that the thread has made in its temporary directories. */
static void copy_worktrees(const ThreadConnection *connection, const Scratch *scratch,
                           const Workspace *workspace)
{
    g_autoptr(GArray) tmpfs = tmpfs_roots_new();
    for (int fd = -1;; fd = -1) {
        g_autoptr(json_t) message = channel_receive(connection->socket, &fd, NULL);
        g_autofree char *path = helper_decode_path(json_object_get(message, "path"));
        if (!path)
            break;
        tmpfs_roots_add(tmpfs, path, fd);
    }
    g_autofree char *disk_dir = scratch_path(scratch, SCRATCH_DISK);
    worktree_rescue(&(WorktreeRescue){scratch, workspace, disk_dir, tmpfs, .is_live = true});
}

static bool collect_live_change(const char *state, Record *record,
                                const ThreadConnection *connection, const Approvals *approvals,
                                const Observer *observer, GError **error)
{
    g_autofree char *id = g_strdup(record->id);
    g_autofree char *path = state_scratch_path(state, id, NULL);
    Scratch scratch = {id, path, -1};
    const GPtrArray *secrets = connection->secrets;
    record_add_network(state, record);
    artifacts_collect(state, &scratch, secrets, record);
    if (!record->repository.path)
        return record_save(state, record, error);
    g_autoptr(Workspace) workspace = cleanup_reopen_workspace(&scratch, error);
    if (!workspace)
        return false;
    copy_worktrees(connection, &scratch, workspace);
    Approvals asking = approvals ? *approvals : (Approvals){0};
    asking.secrets = secrets;
    collect_run(&(Collection){state, &scratch, workspace, secrets, observer,
                              approvals ? &asking : NULL, .is_live = true},
                record);

    return record_save(state, record, error);
}

/* A supervisor does not answer while it starts or shuts down. Nor does one that was killed, and its
 * thread is then recovered here. */
static bool wait_before_retry(const char *state, const char *id, const Observer *observer,
                              unsigned *waited_ms, GError **error)
{
    g_usleep(THREAD_RETRY_MS * 1000L);
    if (!recovery_finish(state, id, observer, NULL, error))
        return false;
    return (*waited_ms += THREAD_RETRY_MS) < THREAD_ANSWER_TIMEOUT_MS ||
           fail(error,
                "the process that supervises thread %s does not answer; try again, or see `postern "
                "show %s`",
                id, id);
}

Record *thread_collect_change(const char *state, const char *id, const Approvals *approvals,
                              const Observer *observer, int *lock, GError **error)
{
    for (unsigned waited_ms = 0;;) {
        *lock = thread_lock(state, id, NULL);
        g_autoptr(Record) record = record_load(state, id, error);
        if (!record_status_is(record, STATUS_RUNNING))
            return g_steal_pointer(&record);
        g_auto(ThreadConnection) connection = THREAD_CONNECTION_CLOSED;
        if (*lock >= 0 && thread_connect(&connection, state, id, THREAD_REQUEST_SECRETS)) {
            if (collect_live_change(state, record, &connection, approvals, observer, error))
                return g_steal_pointer(&record);
            full_disk_explain(state, NULL, error);
            return NULL;
        }
        close_fd(lock);
        if (!wait_before_retry(state, id, observer, &waited_ms, error))
            return NULL;
    }
}

static bool finish(const char *state, const Scratch *scratch, Record *record, GError **error)
{
    g_autoptr(Workspace) workspace = cleanup_reopen_workspace(scratch, NULL);
    return record_set_status(record, STATUS_FINISHED, error) && record_save(state, record, error) &&
           thread_clean_scratch(scratch, error) &&
           cleanup_scratch(scratch, workspace, record, error);
}

Record *thread_stop(const char *state, const char *id, const Observer *observer, GError **error)
{
    for (unsigned waited_ms = 0;;) {
        thread_ask_to_sleep(state, id);
        g_autoptr(Scratch) scratch =
            thread_is_marked_idle(state, id) ? scratch_adopt(state, id, NULL) : NULL;
        AUTO_CLOSE int lock = thread_lock(state, id, NULL);
        g_autoptr(Record) record = record_load(state, id, error);
        bool is_idle = record_status_is(record, STATUS_IDLE);
        if (!is_idle && !record_status_is(record, STATUS_RUNNING))
            return g_steal_pointer(&record);
        if (is_idle && scratch) {
            if (finish(state, scratch, record, error))
                return g_steal_pointer(&record);
            full_disk_explain(state, NULL, error);
            return NULL;
        }
        close_fd(&lock);
        g_clear_pointer(&scratch, scratch_free);
        if (!wait_before_retry(state, id, observer, &waited_ms, error))
            return NULL;
    }
}
