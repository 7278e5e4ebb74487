#include "dashboard/sweeper.h"

#include "dashboard/subcommand.h"
#include "state/record_file.h"
#include "state/state.h"

#include <poll.h>

enum {
    POLL_INTERVAL_MS = 500,
    RETRY_MS = 30 * 1000, /* after a sweep that did not help */
};

static bool has_abandoned_run(const char *state)
{
    g_auto(GStrv) ids = state_list(state, "scratch");
    for (char **id = ids; *id; id++) {
        g_autoptr(Record) record = record_load(state, *id, NULL);
        g_autoptr(Scratch) scratch =
            record_status_is(record, STATUS_RUNNING) ? scratch_adopt(state, *id, NULL) : NULL;
        if (scratch)
            return true;
    }
    return false;
}

static void *sweep(void *data)
{
    Local *local = data;
    struct pollfd stop = {local->server.forge.stop_fd, POLLIN};
    for (bool is_first = true; !stop.revents; is_first = false) {
        bool is_due = is_first || has_abandoned_run(local->state);
        /* Every command first recovers interrupted runs, and `thread ls` does little else. */
        if (is_due)
            subcommand_run_words(local, NULL, "thread", "ls");
        poll(&stop, 1,
             is_due && !is_first && has_abandoned_run(local->state) ? RETRY_MS : POLL_INTERVAL_MS);
    }
    return NULL;
}

GThread *sweeper_start(Local *local)
{
    return g_thread_new("sweeper", sweep, local);
}
