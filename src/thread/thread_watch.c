#include "thread/thread_watch.h"

#include "base/fd.h"
#include "edge/network_counts.h"
#include "run/monitor/notice_board.h"
#include "state/approval.h"
#include "state/state.h"

#include <fcntl.h>

enum {
    READ_BYTES_MAX = 256 * 1024 /* of the network log, at one check */
};

struct ThreadWatch {
    const char *state, *id;
    int decisions;
    off_t decisions_read;
    guint64 approvals_seen;
};

ThreadWatch *thread_watch_new(const char *state, const char *id)
{
    g_autofree char *path = state_run_path(state, id, RUN_DECISIONS);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ThreadWatch *watch = g_new(ThreadWatch, 1);
    *watch = (ThreadWatch){state, id, fd, lseek(fd, 0, SEEK_END)};
    return watch;
}

void thread_watch_free(ThreadWatch *watch)
{
    close_fd(&watch->decisions);
    g_free(watch);
}

static void check_decisions(ThreadWatch *watch)
{
    g_autofree char *bytes = g_malloc(READ_BYTES_MAX);
    ssize_t len = pread(watch->decisions, bytes, READ_BYTES_MAX, watch->decisions_read);
    const char *end = len > 0 ? memrchr(bytes, '\n', (size_t)len) : NULL;
    if (!end)
        return;
    watch->decisions_read += end + 1 - bytes;
    g_autoptr(json_t) decisions = json_parse_lines((Span){bytes, (size_t)(end + 1 - bytes)});
    for (size_t i = 0; i < json_array_size(decisions); i++) {
        const json_t *each = json_array_get(decisions, i);
        if (json_member_is(each, "decision", "denied") &&
            !json_member_is(each, "reason", NETWORK_NOT_NEEDED))
            notice_board_post_blocked(each);
    }
}

static void check_approvals(ThreadWatch *watch)
{
    for (json_t *each; (each = approval_read(watch->state, watch->id, watch->approvals_seen + 1));
         json_decref(each)) {
        watch->approvals_seen++;
        if (!json_get_string(each, "outcome"))
            notice_board_post(NOTICE_APPROVAL, json_get_text(each, "what"));
    }
}

void thread_watch_check(ThreadWatch *watch)
{
    check_decisions(watch);
    check_approvals(watch);
}
