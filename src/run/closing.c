#include "run/closing.h"

#include "change/recovery.h"
#include "change/worktree_rescue.h"
#include "model/exit_codes.h"
#include "state/cleanup.h"
#include "state/full_disk.h"
#include "state/record_file.h"
#include "sync/live_apply.h"
#include "sync/user_state.h"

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

/* The files on disk are removed first, which makes room for the worktrees that have to be copied
 * out of the sandbox's tmpfs mounts. */
void closing_clear_temporary_files(Run *run)
{
    g_autofree char *disk_dir = scratch_path(run->scratch, SCRATCH_DISK);
    g_autoptr(GArray) tmpfs = g_steal_pointer(&run->tmpfs);
    bool has_worktrees = rescue_worktrees(run, disk_dir, NULL);
    cleanup_disk(run->scratch);
    if (has_worktrees)
        rescue_worktrees(run, NULL, tmpfs);
}

void closing_apply_live(const Run *run)
{
    g_autoptr(Entries) needing_force = entries_new();
    g_autoptr(GError) error = NULL;
    /* The apply saves the record, which must show a failure if this process is killed. */
    if (record_has_ended(run->record))
        run->record->exit_code = EXIT_FAILED;
    if (user_state_follow(run->record, false, &error))
        live_apply(&(LiveApply){run->state, run->policy->secrets, needing_force}, run->record,
                   &error);
    codec_set_text(&run->record->sync.error, error ? error->message : NULL);
}

void closing_clean_up(const Run *run)
{
    const Observer *observer = run->observer;
    for (guint i = 0; i < run->parts->len; i++) {
        const Part *part = part_at(run, i);
        g_autoptr(GError) leftover = NULL;
        if (part->workspace)
            observer_busy(observer, "cleaning up");
        cleanup_scratch(part->scratch, part->workspace, part->record, &leftover);
        observer_busy(observer, NULL);
        if (leftover)
            observer_say(observer, NOTICE_INFO, "%s", leftover->message);
    }
}

bool closing_save(const Run *run, GError **error)
{
    if (parts_save(run->state, run->parts, NULL))
        return true;
    /* The disk may be full, so make room and try once more. */
    for (guint i = 0; i < run->parts->len; i++)
        cleanup_gate_files(part_at(run, i)->scratch);
    if (parts_save(run->state, run->parts, error))
        return true;
    full_disk_explain(run->state, run->started ? run->scratch->id : NULL, error);
    for (guint i = 0; run->started && i < run->parts->len; i++)
        recovery_defer(part_at(run, i)->scratch);
    if (!run->started)
        closing_clean_up(run);
    if (!run->started && !record_status_is(run->record, STATUS_IDLE))
        cleanup_run(run->state, run->scratch->id, NULL);
    return false;
}
