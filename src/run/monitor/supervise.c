#include "run/monitor/supervise.h"

#include "base/fd.h"
#include "base/text.h"
#include "run/monitor/notice_board.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

enum {
    GRACE_US = 3 * G_USEC_PER_SEC, /* between asking the command to end and killing it */
    NOTICES_MAX = 5                /* blocked requests to report while the command runs */
};

typedef struct {
    Sandbox *sandbox;
    Edge *edge;
    Streams *streams;
    const Observer *observer;
    const Task *tasks;
    int signals;
    unsigned interrupts;
    unsigned notices;
    bool must_suspend; /* on SIGTSTP; it waits while a login's renewal holds a lock */
    bool has_stopped;  /* the command has, and this process follows once the prompt is closed */
    gint64 next_check_us;
    gint64 kill_at_us; /* or 0 */
    ReachedLimit ended_by;
} Supervision;

static void start_grace(Supervision *supervision)
{
    if (!supervision->kill_at_us)
        supervision->kill_at_us = g_get_monotonic_time() + GRACE_US;
}

void supervise_suspend(Streams *streams)
{
    streams_suspend(streams);
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    (void)raise(SIGTSTP);
    pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
    streams_resume(streams);
}

static void serve_tasks(const Supervision *supervision)
{
    for (size_t i = 0; i < TASKS_MAX; i++)
        if (supervision->tasks[i].serve)
            supervision->tasks[i].serve(supervision->tasks[i].data);
}

static void suspend(const Supervision *supervision)
{
    sandbox_signal(supervision->sandbox, SIGTSTP);
    supervise_suspend(supervision->streams);
    /* A host that was allowed meanwhile must be so before the command tries again. */
    serve_tasks(supervision);
    sandbox_signal(supervision->sandbox, SIGCONT);
}

static void take_signal(Supervision *supervision)
{
    struct signalfd_siginfo info;
    if (read(supervision->signals, &info, sizeof info) != sizeof info)
        return;
    int number = (int)info.ssi_signo;
    if (number == SIGWINCH) {
        streams_resize(supervision->streams);
    } else if (number == SIGCONT) {
        supervision->must_suspend = false;
        streams_resume(supervision->streams);
    } else if (number == SIGTSTP) {
        supervision->must_suspend = true;
    } else if (number != SIGTTIN) {
        sandbox_signal(supervision->sandbox, number);
        if (number != SIGINT || ++supervision->interrupts > 1)
            start_grace(supervision);
    }
}

static void check_limits(Supervision *supervision)
{
    gint64 now_us = g_get_monotonic_time();
    if (now_us < supervision->next_check_us)
        return;
    ReachedLimit reached = sandbox_check(supervision->sandbox);
    supervision->next_check_us = g_get_monotonic_time() + SANDBOX_CHECK_MS * 1000L;
    if (reached == REACHED_TIME && supervision->ended_by == REACHED_NONE) {
        sandbox_signal(supervision->sandbox, SIGTERM);
        start_grace(supervision);
    }
    if (supervision->ended_by == REACHED_NONE)
        supervision->ended_by = reached;
    if ((reached != REACHED_NONE && reached != REACHED_TIME) ||
        (supervision->kill_at_us && now_us >= supervision->kill_at_us))
        sandbox_signal(supervision->sandbox, SIGKILL);
}

/* Keeps signals and limits working while a login is being renewed. Returns false once there is
 * something that only event_loop() can handle. */
static bool poll_during_renewal(void *data)
{
    Supervision *supervision = data;
    take_signal(supervision);
    check_limits(supervision);
    struct pollfd sandbox = {.fd = sandbox_fd(supervision->sandbox), .events = POLLIN};
    return !supervision->must_suspend && poll(&sandbox, 1, 0) != 1;
}

static bool take_edge_message(Supervision *supervision, GError **error)
{
    const json_t *blocked = NULL;
    if (!edge_read(supervision->edge, &(Meanwhile){poll_during_renewal, supervision}, &blocked,
                   error))
        return false;
    if (!blocked || notice_board_post_blocked(blocked) || supervision->notices++ >= NOTICES_MAX)
        return true;
    observer_say(supervision->observer, NOTICE_BLOCKED, "blocked %s: %s",
                 json_get_string(blocked, "host"), json_get_string(blocked, "message"));
    return true;
}

static bool event_loop(Supervision *supervision, GError **error)
{
    supervision->next_check_us = g_get_monotonic_time() + SANDBOX_CHECK_MS * 1000L;
    for (;;) {
        struct pollfd events[3 + TASKS_MAX] = {
            {.fd = supervision->signals, .events = POLLIN},
            {.fd = edge_fd(supervision->edge), .events = POLLIN},
            {.fd = sandbox_fd(supervision->sandbox), .events = POLLIN}};
        for (size_t i = 0; i < TASKS_MAX; i++)
            events[3 + i] = (struct pollfd){
                supervision->tasks[i].serve ? supervision->tasks[i].fd : -1, POLLIN};
        gint64 wait_ms = (supervision->next_check_us - g_get_monotonic_time()) / 1000 + 1;
        if (poll(events, G_N_ELEMENTS(events), (int)MAX(wait_ms, 0)) < 0 && errno != EINTR)
            return fail_errno(error, "cannot wait for the sandbox");
        if (events[0].revents)
            take_signal(supervision);
        if (events[1].revents && !take_edge_message(supervision, error))
            return false;
        if (supervision->must_suspend)
            suspend(supervision);
        supervision->must_suspend = false;
        if (events[2].revents) {
            SandboxEvent event = sandbox_next_event(supervision->sandbox, error);
            if (event == SANDBOX_ENDED || event == SANDBOX_FAILED)
                return event == SANDBOX_ENDED;
            /* Stop along with the command only in the foreground of a terminal. Elsewhere nobody
             * would continue this process, and the run could escape its limits. */
            supervision->has_stopped |= event == SANDBOX_STOPPED &&
                                        streams_are_interactive(supervision->streams) &&
                                        tcgetpgrp(STDIN_FILENO) == getpgrp();
        }
        if (supervision->has_stopped && !streams_are_held(supervision->streams)) {
            supervision->has_stopped = false;
            suspend(supervision);
        }
        check_limits(supervision);
        serve_tasks(supervision);
    }
}

int supervise_take_signals(sigset_t *before)
{
    static const int numbers[] = {SIGINT,   SIGTERM, SIGHUP,  SIGQUIT,
                                  SIGWINCH, SIGTSTP, SIGCONT, SIGTTIN};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        /* A signal that is ignored, as under nohup, stays ignored. */
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) < 0 || action.sa_handler != SIG_IGN)
            sigaddset(&set, numbers[i]);
    }
    pthread_sigmask(SIG_BLOCK, &set, before);
    return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

void supervise_return_signals(int signals, const sigset_t *before)
{
    for (struct signalfd_siginfo info; read(signals, &info, sizeof info) > 0;)
        continue;
    close_fd(&signals);
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

bool supervise(Sandbox *sandbox, Edge *edge, Streams *streams, OutputLog *log,
               const Observer *observer, const Task tasks[TASKS_MAX], CommandOutcome *outcome,
               GError **error)
{
    sigset_t before;
    int signals = supervise_take_signals(&before);
    Supervision supervision = {sandbox, edge, streams, observer, tasks, signals};

    bool ok = streams_start(streams, sandbox_take_terminal(sandbox), log, error) &&
              (signals >= 0 || fail_errno(error, "cannot watch signals")) &&
              sandbox_start(sandbox, error) && event_loop(&supervision, error);
    if (!ok)
        sandbox_signal(sandbox, SIGKILL);
    outcome->status = sandbox_wait(sandbox);
    outcome->interrupted = supervision.interrupts > 0 || supervision.kill_at_us;
    /* Check the limits once more, for a run that went over one after the last check. */
    outcome->ended_by = supervision.ended_by ?: sandbox_check(sandbox);

    supervise_return_signals(signals, &before);
    ok = ok && streams_finish(streams, error);
    streams_free(streams);
    notice_board_hand_over(observer);
    return ok;
}
