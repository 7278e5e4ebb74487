/* postern-sync STATE RUN
 *
 * Carries the user's edits into a live run once. Then, for as long as the record's `sync.live` is
 * set, it watches both work trees and carries edits both ways: this is --live. The supervisor
 * starts it, so that the supervisor itself never waits for git, and ends it with SIGTERM.
 *
 * The work is done in rounds, each under the record's lock. A round carries the user's edits in
 * (carry.h), collects the run's change through the gate, and applies it (live_apply.h); it skips
 * what no event calls for. It is what `postern sync` and `postern apply` do, so it may be killed at
 * any point. Between rounds it sleeps. */
#include "base/channel.h"
#include "base/fd.h"
#include "base/text.h"
#include "change/live_change.h"
#include "change/work_tree/journal.h"
#include "state/record_file.h"
#include "state/undo_log.h"
#include "summary/sync.h"
#include "sync/carry.h"
#include "sync/live_apply.h"
#include "sync/protocol.h"
#include "sync/tree_watch.h"
#include "sync/user_state.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>

enum {
    QUIET_MS = 10,       /* with no event, after which a burst of writes is taken to be over */
    GATHER_MS_MAX = 200, /* for a burst that does not end */
    ROUND_GAP_MS = 100,  /* at least this long from the start of one round to that of the next */
    RETRY_MS = 300,      /* after a round that failed; each further failure adds as much */
    RETRY_MS_MAX = 5000,
    FAILURES_UNTOLD = 2, /* such as a file that was being written */
    UNDO_BYTES_MAX = 1 << 30,
    NOTICE_CHARS_MAX = 1000,
};

typedef struct {
    const char *state;
    const char *id;
    int signals;
    TreeWatch *user_watch;
    TreeWatch *run_watch;
    bool user_has_changed;
    bool run_has_changed;
    bool is_over;
    bool run_is_busy;  /* an edit waits for the run to close a file */
    unsigned failures; /* of rounds, in a row */
    Entries *needing_force;
    Entries *written;  /* by the applies, and not yet seen by `user_watch` */
    char *own_tips[2]; /* the last two `applied_tip`s that this process made, newest first */
    uint64_t undo_bytes;
    char **told; /* what the user has last been told is waiting */
} Syncing;

static bool is_told_to_end(const Syncing *syncing)
{
    return poll(&(struct pollfd){syncing->signals, POLLIN}, 1, 0) == 1;
}

static void announce(Syncing *syncing, const Record *record)
{
    char **lines = summary_describe_waiting(record, false);
    for (char **line = lines; *line; line++) {
        g_autofree char *text =
            g_utf8_substring(*line, 0, MIN(g_utf8_strlen(*line, -1), NOTICE_CHARS_MAX));
        if (!syncing->told || !g_strv_contains((const char *const *)syncing->told, *line))
            json_decref(run_ask(syncing->state, syncing->id,
                                json_pack("{s:s, s:s}", "type", SYNC_NOTICE, "text", text), NULL));
    }
    g_strfreev(syncing->told);
    syncing->told = lines;
}

/* Each applied tip has a pack of the whole change. Only the last two can be needed: the present
 * one, and the one before for the rollback of a killed apply. */
static void drop_old_pack(Syncing *syncing, const char *before, const Record *record)
{
    const char *tip = record->applied_tip;
    if (!tip || g_strcmp0(tip, before) == 0)
        return;
    g_autofree char *oldest = syncing->own_tips[1];
    syncing->own_tips[1] = syncing->own_tips[0];
    syncing->own_tips[0] = g_strdup(tip);
    if (oldest && !g_str_equal(oldest, tip) && g_strcmp0(oldest, before) != 0) {
        g_autofree char *path = undo_log_pack_path(syncing->state, syncing->id, oldest);
        unlink(path);
    }
}

static bool carry_in(Syncing *syncing, Record *record, GError **error)
{
    g_autofree char *before = g_strdup(record->applied_tip);
    if (!carry_edits_in(syncing->state, record, NULL, &(int){0}, error))
        return false;
    drop_old_pack(syncing, before, record);
    syncing->user_has_changed = syncing->run_is_busy = false;
    for (guint i = 0; i < record->sync.to_run->len; i++)
        syncing->run_is_busy |=
            g_str_equal(((const Omission *)record->sync.to_run->pdata[i])->reason, WAITS_BUSY);
    return true;
}

static bool carry_out(Syncing *syncing, Record *record, GError **error)
{
    g_auto(RunConnection) connection = RUN_CONNECTION_CLOSED;
    g_autofree char *before = g_strdup(record->applied_tip);
    unsigned journals = undo_log_count(syncing->state, syncing->id);
    /* The user may switch branches while the change is collected. */
    if (!live_change_refresh(syncing->state, record, &connection, error) ||
        !user_state_follow(record, false, error) ||
        !live_apply(&(LiveApply){syncing->state, connection.secrets, syncing->needing_force,
                                 syncing->written},
                    record, error))
        return false;
    drop_old_pack(syncing, before, record);
    syncing->run_has_changed = record->being_written->len > 0;
    g_autofree char *journal = undo_log_path(syncing->state, syncing->id, journals + 1);
    syncing->undo_bytes += journal_bytes(journal);
    syncing->is_over = syncing->undo_bytes > UNDO_BYTES_MAX;
    return !syncing->is_over ||
           fail(error, "the files kept for `postern undo` have passed 1 GiB; have git ignore "
                       "any large file that the run keeps writing");
}

/* Notes in the record why edits are not flowing, or that they are again. */
static void note_trouble(const Syncing *syncing, const GError *error, Record **record)
{
    /* A step that failed may have left the record half changed. */
    if (error) {
        record_free(*record);
        *record = record_load(syncing->state, syncing->id, NULL);
    }
    const char *text = error ? error->message : NULL;
    if (!*record || (!syncing->is_over && g_strcmp0((*record)->sync.error, text) == 0))
        return;
    codec_set_text(&(*record)->sync.error, text);
    (*record)->sync.live &= !syncing->is_over;
    record_save(syncing->state, *record, NULL);
}

/* `fault` is a reason to stop for good, or NULL. */
static void do_round(Syncing *syncing, bool is_first, const GError *fault)
{
    AUTO_CLOSE int lock = -1;
    g_autoptr(Record) record = record_load_locked(syncing->state, syncing->id, &lock, NULL);
    syncing->is_over = !record_status_is(record, STATUS_RUNNING) || is_told_to_end(syncing) ||
                       (!record->sync.live && !is_first);
    if (syncing->is_over)
        return;
    syncing->is_over = fault || !record->sync.live;
    /* An edit on one side may end a conflict that holds up the other. */
    syncing->user_has_changed |= record->sync.to_run->len > 0;
    syncing->run_has_changed |= record->sync.to_user->len > 0;
    g_autoptr(GError) error = fault ? g_error_copy(fault) : NULL;
    bool is_done =
        !fault && (!syncing->user_has_changed || carry_in(syncing, record, &error)) &&
        (syncing->is_over || !syncing->run_has_changed || carry_out(syncing, record, &error));
    syncing->failures = is_done ? 0 : syncing->failures + 1;
    bool is_passing = !is_done && !syncing->is_over &&
                      (syncing->failures <= FAILURES_UNTOLD || error->code == ERROR_NO_ANSWER);
    if (is_passing || is_told_to_end(syncing))
        return;
    note_trouble(syncing, error, &record);
    close_fd(&lock);
    if (record)
        announce(syncing, record);
}

static bool read_watches(Syncing *syncing, GError **error)
{
    return tree_watch_read(syncing->user_watch, syncing->written, &syncing->user_has_changed,
                           error) &&
           tree_watch_read(syncing->run_watch, NULL, &syncing->run_has_changed, error);
}

static bool await_event(const Syncing *syncing, int timeout_ms)
{
    struct pollfd events[] = {{syncing->signals, POLLIN},
                              {tree_watch_fd(syncing->user_watch), POLLIN},
                              {tree_watch_fd(syncing->run_watch), POLLIN}};
    return poll(events, G_N_ELEMENTS(events), timeout_ms) > 0 && !events[0].revents;
}

/* Waits until a round is called for, which is not before `earliest_us`. */
static bool await_round(Syncing *syncing, gint64 earliest_us, GError **error)
{
    int retry_ms = (int)MIN(MAX(syncing->failures, 1) * RETRY_MS, RETRY_MS_MAX);
    bool retries = syncing->failures > 0 || syncing->run_is_busy || syncing->run_has_changed;
    do {
        await_event(syncing, retries ? retry_ms : -1);
        g_usleep((gulong)MAX(earliest_us - g_get_monotonic_time(), 0));
        gint64 latest_us = g_get_monotonic_time() + GATHER_MS_MAX * 1000L;
        do {
            if (!read_watches(syncing, error))
                return false;
        } while (g_get_monotonic_time() < latest_us && await_event(syncing, QUIET_MS));
        g_tree_remove_all(syncing->written);
        earliest_us = g_get_monotonic_time() + ROUND_GAP_MS * 1000L;
    } while (!retries && !syncing->user_has_changed && !syncing->run_has_changed &&
             !is_told_to_end(syncing));
    return true;
}

int main(int argc, char **argv)
{
    g_autoptr(Record) record = argc == 3 ? record_load(argv[1], argv[2], NULL) : NULL;
    if (!record || !record->repository.path) {
        g_printerr(SYNC_PROGRAM " is started by postern\n");
        return 2;
    }
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    sigprocmask(SIG_BLOCK, &ending, NULL);
    (void)signal(SIGPIPE, SIG_IGN);
    Syncing syncing = {argv[1],
                       argv[2],
                       signalfd(-1, &ending, SFD_CLOEXEC),
                       .user_has_changed = true,
                       .run_has_changed = true,
                       .needing_force = entries_new(),
                       .written = entries_new()};

    g_autoptr(GError) fault = NULL;
    g_auto(RunConnection) connection = RUN_CONNECTION_CLOSED;
    const char *root = record->repository.path;
    AUTO_CLOSE int root_fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    while (!run_connect(&connection, syncing.state, syncing.id, RUN_REQUEST_SYNC))
        if (!connection.is_suspended || is_told_to_end(&syncing))
            return 1;
    close_fd(&connection.init_channel);
    if (record->sync.live && (syncing.user_watch = tree_watch_new(root_fd, root, &fault)))
        syncing.run_watch = tree_watch_new(connection.tree, root, &fault);
    for (bool is_first = true;; is_first = false) {
        gint64 began_us = g_get_monotonic_time();
        do_round(&syncing, is_first, fault);
        if (syncing.is_over || !syncing.run_watch)
            break;
        await_round(&syncing, began_us + ROUND_GAP_MS * 1000L, &fault);
    }
    /* The kernel frees the rest. */
    _exit(0);
}
