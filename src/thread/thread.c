#include "thread/thread.h"

#include "base/fd.h"
#include "cache/installed.h"
#include "change/live_change.h"
#include "state/cleanup.h"
#include "state/full_disk.h"
#include "state/record_file.h"
#include "state/thread_files.h"

static bool finish(const char *state, const Scratch *scratch, Record *record, GError **error)
{
    g_autoptr(Workspace) workspace = cleanup_reopen_workspace(scratch, NULL);
    if (!record_set_status(record, STATUS_FINISHED, error) || !record_save(state, record, error))
        return false;
    installed_keep(state, record, &(Installation){workspace, record->setup, scratch->path});
    return thread_clean_scratch(scratch, error) &&
           cleanup_scratch(scratch, workspace, record, error);
}

Record *thread_stop(const char *state, const char *id, const Observer *observer, GError **error)
{
    for (unsigned waited_ms = 0;;) {
        thread_ask_to_sleep(state, id);
        g_autoptr(Scratch) scratch =
            thread_is_marked_idle(state, id) ? scratch_adopt(state, id, NULL) : NULL;
        AUTO_CLOSE int lock = record_lock(state, id, NULL);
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
        if (!live_change_wait(state, id, observer, &waited_ms, error))
            return NULL;
    }
}
