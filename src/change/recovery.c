/* A supervisor locks its scratch directory, so one whose lock can be taken is abandoned, unless it
 * is marked as an idle thread's. Recovery takes the lock, removes the run's cgroups, and then goes
 * by the record. With no record, no command was started and everything is removed. If the record
 * says "running", the work is collected and judged. Otherwise only the clean-up was left.
 *
 * A run could leave files that make this slow, or make it crash, and that must not hinder every
 * later command. So the sweep does the work in a child process with a time limit, and tries only
 * once. Two empty files in the scratch directory keep that state, since a full disk may have no
 * room for more:
 *
 *     TRYING     exists during an attempt, so one that is found under a free lock was cut off
 *     DEFERRED   TRYING is renamed to this when the user is told of a failure; the sweep skips
 *                the run from then on
 *
 * Every step can be repeated, and the workspace is removed only after the record is saved. */
#include "change/recovery.h"

#include "base/fd.h"
#include "base/spawn.h"
#include "base/tree.h"
#include "cache/installed.h"
#include "change/collect.h"
#include "change/conversation.h"
#include "change/undo.h"
#include "change/worktree_rescue.h"
#include "gate/client.h"
#include "sandbox/limits/cgroup.h"
#include "state/cleanup.h"
#include "state/full_disk.h"
#include "state/record_file.h"
#include "state/thread_files.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>

#define TRYING "recovering"
#define DEFERRED "set-aside"

#define CUT_OFF "the last attempt was cut off"

enum {
    ATTEMPT_MS = 3000, /* the sweep's limit for one run */
    SWEEP_MS = 1000,   /* after this, the other runs are left to the next command */
};

static bool has_mark(const char *state, const char *id, const char *name)
{
    g_autofree char *path = state_scratch_path(state, id, name);
    return access(path, F_OK) == 0;
}

static void mark(const Scratch *scratch, const char *name)
{
    AUTO_CLOSE int fd G_GNUC_UNUSED = open_beneath(scratch->lock, name, O_WRONLY | O_CREAT, NULL);
}

void recovery_defer(const Scratch *scratch)
{
    if (renameat(scratch->lock, TRYING, scratch->lock, DEFERRED) < 0)
        mark(scratch, DEFERRED);
}

static void end_record(const char *state, Record *record)
{
    if (!record_status_is(record, STATUS_RUNNING))
        return;
    record_add_network(state, record);
    record_set_status(record, record_is_thread(record) ? STATUS_IDLE : STATUS_INTERRUPTED, NULL);
}

/* Ends the record with the verdict "error", and notes where the run's files still are. */
static void note_unchecked(const char *state, Record *record, const char *cause)
{
    end_record(state, record);
    if (!record->repository.path)
        return;
    g_auto(GateResult) result = {0};
    gate_result_error(&result, cause);
    codec_set_json(&record->gate, json_incref(result.report));
    g_autofree char *files = state_scratch_path(state, record->id, SCRATCH_WORKSPACE);
    codec_set_text(&record->unchecked_dir, files);
}

void recovery_correct_record(const char *state, Record *record)
{
    if (record_status_is(record, STATUS_RUNNING) && has_mark(state, record->id, DEFERRED))
        note_unchecked(state, record, "its record could not be saved");
}

static void defer(const char *state, const Scratch *scratch, const char *cause)
{
    recovery_defer(scratch);
    g_autoptr(Record) record = record_load(state, scratch->id, NULL);
    if (!record_status_is(record, STATUS_RUNNING))
        return;
    note_unchecked(state, record, cause);
    record_save(state, record, NULL);
}

/* Collects and judges the run's work, saves the record, and removes what is no longer needed. */
static bool collect_and_save(const char *state, const Scratch *scratch, Record *record,
                             const Observer *observer, GError **error)
{
    g_autoptr(Workspace) workspace = NULL;
    if (record->repository.path) {
        if (!(workspace = cleanup_reopen_workspace(scratch, error)))
            return false;
        g_autofree char *disk_dir =
            state_scratch_path(state, record->part_of ?: scratch->id, SCRATCH_DISK);
        worktree_rescue(&(WorktreeRescue){scratch, workspace, disk_dir});
    }
    cleanup_disk(scratch);
    end_record(state, record);
    conversation_close(state, record, NULL, observer);
    if (workspace)
        collect_run(&(Collection){state, scratch, workspace, NULL, observer}, record);

    cleanup_gate_files(scratch);
    if (!record_save(state, record, error))
        return false;
    installed_keep(state, record, &(Installation){workspace, record->setup, scratch->path});
    return cleanup_scratch(scratch, workspace, record, error);
}

static bool recover(const char *state, const Scratch *scratch, const Observer *observer,
                    GError **error)
{
    g_autofree char *journal = scratch_path(scratch, SCRATCH_CGROUPS);
    if (!cgroup_remove_listed(journal, error))
        return false;
    AUTO_CLOSE int lock G_GNUC_UNUSED = record_lock(state, scratch->id, NULL);
    GError *cause = NULL;
    g_autoptr(Record) record = record_load(state, scratch->id, &cause);
    if (!record) {
        /* With no record, no command was started. */
        bool missing = cause->code == ENOENT;
        g_propagate_error(missing ? NULL : error, cause);
        g_autofree char *run_dir = state_run_path(state, scratch->id, NULL);
        if (!missing || !tree_remove(AT_FDCWD, run_dir, error))
            return false;
    }
    bool is_unchecked =
        record && (record->status == STATUS_RUNNING ||
                   (record->unchecked_dir && has_mark(state, scratch->id, DEFERRED)));
    if (is_unchecked ? !collect_and_save(state, scratch, record, observer, error)
                     : !cleanup_scratch(scratch, NULL, record, error))
        return false;
    unlinkat(scratch->lock, TRYING, 0);
    unlinkat(scratch->lock, DEFERRED, 0);
    if (record_status_is(record, STATUS_IDLE))
        return thread_mark_idle(scratch, false, error);
    if (is_unchecked && (record->tip || record->unchecked_dir || record->kept->len > 0))
        observer_say(observer, NOTICE_INFO,
                     "run %s was interrupted; its work is kept: postern show %s", scratch->id,
                     scratch->id);
    return true;
}

/* Calls recover() in a child process, which is killed after ATTEMPT_MS. That is safe at any step,
 * as it is for a supervisor, and all that the child started dies with it. */
static bool recover_briefly(const char *state, const Scratch *scratch, const Observer *observer,
                            GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot make a pipe");
    AUTO_CLOSE int read_end = ends[0], write_end = ends[1];
    pid_t parent = getpid(), child = fork();
    if (child < 0)
        return fail_errno(error, "cannot start a process");
    if (child == 0) {
        GError *cause = NULL;
        bool done = prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
                    recover(state, scratch, observer, &cause);
        if (cause)
            dprintf(write_end, "%d %.*s", cause->code, PIPE_BUF - 16, cause->message);
        _exit(!done);
    }
    close_fd(&write_end);
    bool is_late = TEMP_FAILURE_RETRY(poll(&(struct pollfd){read_end, POLLIN}, 1, ATTEMPT_MS)) != 1;
    if (is_late)
        kill(child, SIGKILL);
    if (spawn_wait(child) == 0)
        return true;
    g_autoptr(GString) text = is_late ? NULL : fd_read_all(read_end, PIPE_BUF, NULL);
    if (text && text->len > 0) {
        char *message = NULL;
        int code = (int)strtol(text->str, &message, 10);
        return fail_as(code, error, "%s", message + (*message == ' '));
    }
    g_set_error_literal(error, POSTERN_ERROR, ERROR_INTERRUPTED,
                        is_late ? "recovery takes more than a few seconds" : CUT_OFF);
    return false;
}

/* Locks the scratch directory. Returns NULL if it is in use, or is meant to stay: that of an idle
 * thread, or of an ended run whose unchecked files are kept for the user. */
static Scratch *adopt_if_needed(const char *state, const char *id)
{
    g_autoptr(Scratch) scratch =
        thread_is_marked_idle(state, id) ? NULL : scratch_adopt(state, id, NULL);
    g_autoptr(Record) record = scratch ? record_load(state, id, NULL) : NULL;
    bool is_meant_to_stay = record && record->unchecked_dir && record_has_ended(record) &&
                            !has_mark(state, id, DEFERRED);
    return is_meant_to_stay ? NULL : g_steal_pointer(&scratch);
}

/* Defers the recovery, and rewrites *error, the cause, into a message that tells the user what to
 * do. */
static void defer_and_explain(const char *state, const Scratch *scratch, GError **error)
{
    const char *id = scratch->id;
    defer(state, scratch, (*error)->message);
    if (full_disk_explain(state, id, error))
        return;
    g_autoptr(GError) cause = g_steal_pointer(error);
    error_set(error,
              "run %s was interrupted and is not recovered: %s\n"
              "to try again: postern recover %s; to delete the run and its work: postern rm %s",
              id, cause->message, id, id);
}

/* The sweep's one attempt on a run. Collecting starts from the beginning each time, so it is
 * deferred if it runs out of time. Removing files goes on from where it was cut off, so if only
 * that is left, the next command does some more. */
static void sweep_one(const char *state, const Scratch *scratch, const Observer *observer)
{
    undo_recover(state, scratch, observer);
    g_autoptr(Record) record = record_load(state, scratch->id, NULL);
    bool needs_check = record_status_is(record, STATUS_RUNNING);
    g_autoptr(GError) error = NULL;
    if (needs_check && has_mark(state, scratch->id, TRYING))
        error_set(&error, CUT_OFF);
    mark(scratch, TRYING);
    if (!error && (recover_briefly(state, scratch, observer, &error) ||
                   (error->code == ERROR_INTERRUPTED && !needs_check)))
        return;
    defer_and_explain(state, scratch, &error);
    observer_say(observer, NOTICE_WARNING, "%s", error->message);
}

void recovery_sweep(const char *state, const Observer *observer)
{
    gint64 end_us = g_get_monotonic_time() + SWEEP_MS * 1000L;
    g_auto(GStrv) ids = state_list(state, "scratch");
    for (char **id = ids; *id && g_get_monotonic_time() < end_us; id++) {
        g_autoptr(Scratch) scratch =
            has_mark(state, *id, DEFERRED) ? NULL : adopt_if_needed(state, *id);
        if (scratch)
            sweep_one(state, scratch, observer);
    }
}

bool recovery_finish(const char *state, const char *id, const Observer *observer, bool *was_needed,
                     GError **error)
{
    g_autoptr(Scratch) scratch = adopt_if_needed(state, id);
    if (was_needed)
        *was_needed = scratch != NULL;
    if (!scratch)
        return true;
    mark(scratch, TRYING);
    GError *cause = NULL;
    if (recover(state, scratch, observer, &cause))
        return true;
    defer_and_explain(state, scratch, &cause);
    g_propagate_error(error, cause);
    return false;
}

bool recovery_retry(const char *state, Record *record, const Observer *observer, GError **error)
{
    g_autofree char *id = g_strdup(record->id);
    if (record_status_is(record, STATUS_RUNNING))
        return fail(error, "run %s is still going", id);
    if (!record->unchecked_dir)
        return fail(error, "run %s has nothing left to recover", id);
    g_autoptr(Scratch) scratch = scratch_adopt(state, id, error);
    if (scratch && collect_and_save(state, scratch, record, observer, error))
        return true;
    full_disk_explain(state, id, error);
    return false;
}
