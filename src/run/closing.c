#include "run/closing.h"

#include "change/recovery.h"
#include "change/worktree_rescue.h"
#include "state/cleanup.h"
#include "state/full_disk.h"
#include "state/record.h"

static bool rescue_worktrees(const Run *run, const char *disk_dir, const GArray *tmpfs)
{
    bool has_any = false;
    for (guint i = 0; run->started && i < run->parts->len; i++) {
        const Part *part = part_at(run, i);
        has_any |=
            part->workspace &&
            worktree_rescue(&(WorktreeRescue){part->scratch, part->workspace, disk_dir, tmpfs});
    }
    return has_any;
}

/* The disk directory goes first, which makes room for what has to be copied out of memory. */
void closing_clear_temporary_files(Run *run)
{
    g_autofree char *disk_dir = scratch_path(run->scratch, SCRATCH_DISK);
    g_autoptr(GArray) tmpfs = g_steal_pointer(&run->tmpfs);
    bool has_worktrees = rescue_worktrees(run, disk_dir, NULL);
    cleanup_disk(run->scratch);
    if (has_worktrees)
        rescue_worktrees(run, NULL, tmpfs);
}

void closing_clean_up(const Run *run)
{
    const Observer *observer = run->observer;
    for (guint i = 0; i < run->parts->len; i++) {
        const Part *part = part_at(run, i);
        g_autoptr(GError) leftover = NULL;
        if (part->workspace)
            observer->busy(observer->data, "cleaning up");
        cleanup_scratch(part->scratch, part->workspace, part->record, &leftover);
        observer->busy(observer->data, NULL);
        if (leftover)
            observer->notice(observer->data, leftover->message);
    }
}

bool closing_save(const Run *run, GError **error)
{
    for (guint i = 0; i < run->parts->len; i++)
        full_disk_explain_record(run->state, part_at(run, i)->record);
    if (parts_save(run->state, run->parts, NULL))
        return true;
    for (guint i = 0; i < run->parts->len; i++)
        cleanup_check(part_at(run, i)->scratch);
    if (parts_save(run->state, run->parts, error))
        return true;
    full_disk_explain(run->state, run->started ? run->scratch->id : NULL, error);
    for (guint i = 0; run->started && i < run->parts->len; i++)
        recovery_set_aside(part_at(run, i)->scratch);
    if (!run->started)
        closing_clean_up(run);
    if (!run->started && !record_status_is(run->record, STATUS_IDLE))
        cleanup_run(run->state, run->scratch->id, NULL);
    return false;
}
