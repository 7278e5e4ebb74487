/* A line of progress is drawn by a child process, the ticker, which ends when its pipe is
 * closed. The ticker is not a POSIX thread because the supervisor must be single-threaded
 * whenever it makes a sandbox. */
#include "cli/progress.h"

#include "base/fd.h"
#include "base/spawn.h"
#include "change/recovery.h"
#include "cli/exposure.h"
#include "run/monitor/notice_board.h"
#include "term/print.h"
#include "term/question.h"

#include <fcntl.h>
#include <poll.h>

G_GNUC_NORETURN static void tick(int fd, const char *activity)
{
    dup2(fd, STDIN_FILENO);
    close_range(3, ~0U, 0);
    bool redraw = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    int seconds = 0;
    while (poll(&(struct pollfd){.fd = STDIN_FILENO}, 1, 1000) == 0) {
        seconds++;
        if (redraw)
            dprintf(STDERR_FILENO, "\r" TERM_PREFIX "%s... %ds", activity, seconds);
        else if (seconds == 1)
            dprintf(STDERR_FILENO, TERM_PREFIX "%s...\n", activity);
    }
    if (redraw && seconds > 0)
        dprintf(STDERR_FILENO, "\r%*s\r", (int)strlen(activity) + 20, "");
    _exit(0);
}

static void busy(void *data, const char *activity)
{
    Progress *progress = data;
    close_fd(&progress->ticker_fd);
    if (progress->ticker > 0)
        spawn_wait(progress->ticker);
    progress->ticker = 0;

    int ends[2];
    if (!activity || progress->quiet || g_getenv(TERM_NO_PROGRESS_VARIABLE) ||
        pipe2(ends, O_CLOEXEC) < 0)
        return;
    progress->ticker = fork();
    if (progress->ticker == 0)
        tick(ends[0], activity);
    close(ends[0]);
    progress->ticker_fd = ends[1];
}

/* Any notice but a warning is dropped if stderr is full, since waiting would delay the
 * supervisor. While an interactive command has the screen, the notice board takes them all. */
static void notice(void *data, NoticeKind kind, const char *text)
{
    const Progress *progress = data;
    if (notice_board_post(kind, text))
        return;
    if (kind == NOTICE_WARNING ||
        (!progress->quiet &&
         poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0) > 0))
        term_say("%s", text);
}

void progress_init(Progress *progress, bool quiet)
{
    *progress = (Progress){.observer = {busy, notice, progress, exposure_accept, question_confirm},
                           .quiet = quiet,
                           .ticker_fd = -1};
}

char *progress_open_state(Progress *progress)
{
    g_autoptr(GError) error = NULL;
    char *state = state_dir(&error);
    if (state)
        recovery_sweep(state, &progress->observer);
    else
        term_say("%s", error->message);
    return state;
}
