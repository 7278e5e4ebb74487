#include "run/monitor/supervise.h"

#include "base/fd.h"
#include "base/text.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

/* The time between asking the command to end and killing it. */
enum {
    GRACE_US = 3 * G_USEC_PER_SEC,
    NOTICES_MAX = 5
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
    bool must_suspend; /* put off while a login is renewed, which holds a lock */
    gint64 next_check_us;
    gint64 kill_at_us; /* or 0 */
    ReachedLimit ended_by;
} Watch;

static void start_grace(Watch *watch)
{
    if (!watch->kill_at_us)
        watch->kill_at_us = g_get_monotonic_time() + GRACE_US;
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

static void suspend(const Watch *watch)
{
    sandbox_signal(watch->sandbox, SIGTSTP);
    supervise_suspend(watch->streams);
    sandbox_signal(watch->sandbox, SIGCONT);
}

static void take_signal(Watch *watch)
{
    struct signalfd_siginfo info;
    if (read(watch->signals, &info, sizeof info) != sizeof info)
        return;
    int number = (int)info.ssi_signo;
    if (number == SIGWINCH) {
        streams_resize(watch->streams);
    } else if (number == SIGCONT) {
        watch->must_suspend = false;
        streams_resume(watch->streams);
    } else if (number == SIGTSTP) {
        watch->must_suspend = true;
    } else if (number != SIGTTIN) {
        sandbox_signal(watch->sandbox, number);
        if (number != SIGINT || ++watch->interrupts > 1)
            start_grace(watch);
    }
}

static void check_limits(Watch *watch)
{
    gint64 now_us = g_get_monotonic_time();
    if (now_us < watch->next_check_us)
        return;
    ReachedLimit reached = sandbox_check(watch->sandbox);
    watch->next_check_us = g_get_monotonic_time() + SANDBOX_CHECK_MS * 1000L;
    if (reached == REACHED_TIME && watch->ended_by == REACHED_NONE) {
        sandbox_signal(watch->sandbox, SIGTERM);
        start_grace(watch);
    }
    if (watch->ended_by == REACHED_NONE)
        watch->ended_by = reached;
    if ((reached != REACHED_NONE && reached != REACHED_TIME) ||
        (watch->kill_at_us && now_us >= watch->kill_at_us))
        sandbox_signal(watch->sandbox, SIGKILL);
}

/* While a login is renewed. False once attend() has something to do that cannot be done here. */
static bool keep_watch(void *data)
{
    Watch *watch = data;
    take_signal(watch);
    check_limits(watch);
    struct pollfd sandbox = {.fd = sandbox_fd(watch->sandbox), .events = POLLIN};
    return !watch->must_suspend && poll(&sandbox, 1, 0) != 1;
}

static bool take_edge_message(Watch *watch, GError **error)
{
    const json_t *blocked = NULL;
    if (!edge_read(watch->edge, &(Meanwhile){keep_watch, watch}, &blocked, error))
        return false;
    /* A line of ours would wreck a full-screen program's display. The summary has them all. */
    if (!blocked || streams_are_interactive(watch->streams) || watch->notices++ >= NOTICES_MAX)
        return true;
    observer_say(watch->observer, NOTICE_BLOCKED, "blocked %s: %s",
                 json_get_string(blocked, "host"), json_get_string(blocked, "message"));

    return true;
}

static bool attend(Watch *watch, GError **error)
{
    watch->next_check_us = g_get_monotonic_time() + SANDBOX_CHECK_MS * 1000L;
    for (;;) {
        struct pollfd events[3 + TASKS_MAX] = {
            {.fd = watch->signals, .events = POLLIN},
            {.fd = edge_fd(watch->edge), .events = POLLIN},
            {.fd = sandbox_fd(watch->sandbox), .events = POLLIN}};
        for (size_t i = 0; i < TASKS_MAX; i++)
            events[3 + i] =
                (struct pollfd){watch->tasks[i].serve ? watch->tasks[i].fd : -1, POLLIN};
        gint64 wait_ms = (watch->next_check_us - g_get_monotonic_time()) / 1000 + 1;
        if (poll(events, G_N_ELEMENTS(events), (int)MAX(wait_ms, 0)) < 0 && errno != EINTR)
            return fail_errno(error, "cannot wait for the sandbox");
        if (events[0].revents)
            take_signal(watch);
        if (events[1].revents && !take_edge_message(watch, error))
            return false;
        if (watch->must_suspend)
            suspend(watch);
        watch->must_suspend = false;
        if (events[2].revents) {
            SandboxEvent event = sandbox_next_event(watch->sandbox, error);
            if (event == SANDBOX_ENDED || event == SANDBOX_FAILED)
                return event == SANDBOX_ENDED;
            /* Otherwise nobody is there to continue us, and the run could escape its limits. */
            if (event == SANDBOX_STOPPED && streams_are_interactive(watch->streams) &&
                tcgetpgrp(STDIN_FILENO) == getpgrp())
                suspend(watch);
        }
        check_limits(watch);
        for (size_t i = 0; i < TASKS_MAX; i++)
            if (watch->tasks[i].serve)
                watch->tasks[i].serve(watch->tasks[i].data);
    }
}

int supervise_take_signals(sigset_t *before)
{
    static const int numbers[] = {SIGINT,   SIGTERM, SIGHUP,  SIGQUIT,
                                  SIGWINCH, SIGTSTP, SIGCONT, SIGTTIN};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        /* Under nohup, say. */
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
               const Observer *observer, const Task tasks[TASKS_MAX], Outcome *outcome,
               GError **error)
{
    sigset_t before;
    int signals = supervise_take_signals(&before);
    Watch watch = {sandbox, edge, streams, observer, tasks, signals};

    streams_start(streams, sandbox_take_terminal(sandbox), log);
    bool attended = (signals >= 0 || fail_errno(error, "cannot watch signals")) &&
                    sandbox_start(sandbox, error) && attend(&watch, error);
    if (!attended)
        sandbox_signal(sandbox, SIGKILL);
    outcome->status = sandbox_wait(sandbox);
    outcome->interrupted = watch.interrupts > 0 || watch.kill_at_us;
    /* A run that was quick enough to finish between two checks is judged all the same. */
    outcome->ended_by = watch.ended_by ?: sandbox_check(sandbox);

    supervise_return_signals(signals, &before);
    attended = attended && streams_finish(streams, error);
    streams_free(streams);
    return attended;
}
