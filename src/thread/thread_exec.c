#include "thread/thread_exec.h"

#include "base/fd.h"
#include "base/text.h"
#include "run/monitor/supervise.h"
#include "sandbox/init/exec_service.h"
#include "sandbox/init/socket_service.h"
#include "state/state.h"
#include "thread/thread_watch.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>

enum {
    WATCH_MS = 250 /* between an interactive command's checks for notices */
};

OutputLog *thread_exec_open_log(const RunConnection *connection, const char *state, const char *id,
                                char *const *command, GError **error)
{
    g_autofree char *path = state_run_path(state, id, RUN_OUTPUT);
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0) {
        error_set_errno(error, "cannot write %s", path);
        return NULL;
    }
    OutputLog *log = output_log_new(fd, connection->secrets);
    g_autoptr(GString) typed = g_string_new("$");
    for (; *command; command++) {
        g_autofree char *clean = output_log_redact(connection->secrets, *command);
        g_autofree char *word = text_shell_word(clean);
        g_string_append_printf(typed, " %s", word);
    }
    output_log_note(log, span_of_string(g_string_append_c(typed, '\n')));
    return log;
}

static bool start(int session, Streams *streams, OutputLog *log, char *const *command)
{
    const int *fds = streams_sandbox_fds(streams);
    bool has_terminal = false;
    for (int i = 0; i < 3; i++) {
        has_terminal |= fds[i] == SANDBOX_TERMINAL;
        if (!socket_service_send(session, fds[i] == SANDBOX_TERMINAL ? EXEC_TERMINAL : EXEC_STREAM,
                                 MAX(fds[i], -1)))
            return false;
    }
    int terminal = -1;
    if (has_terminal && (!socket_service_receive(session, &(char){0}, &terminal) || terminal < 0))
        return false;
    g_autoptr(GString) words = g_string_new(NULL);
    for (; *command; command++)
        g_string_append_len(words, *command, (gssize)strlen(*command) + 1);
    AUTO_CLOSE int words_fd = fd_from_bytes(span_of_string(words), NULL);
    return streams_start(streams, terminal, log, NULL) && words_fd >= 0 &&
           socket_service_send(session, EXEC_COMMAND, words_fd);
}

static void suspend(int session, Streams *streams)
{
    supervise_suspend(streams);
    socket_service_send(session, SIGCONT, -1);
}

static void take_signal(int signals, int session, Streams *streams)
{
    struct signalfd_siginfo info;
    int number = read(signals, &info, sizeof info) == sizeof info ? (int)info.ssi_signo : SIGTTIN;
    if (number == SIGWINCH)
        streams_resize(streams);
    else if (number == SIGCONT)
        streams_resume(streams);
    else if (number != SIGTTIN)
        socket_service_send(session, (char)(number == SIGTSTP ? SIGSTOP : number), -1);
    if (number == SIGTSTP && !streams_are_interactive(streams))
        suspend(session, streams);
}

/* Forwards signals until the command ends. Returns its exit status, or -1 if the channel closes.
 * `watch` is NULL unless the command is interactive. */
static int wait_for_exit(int session, int signals, Streams *streams, ThreadWatch *watch)
{
    for (bool has_stopped = false;;) {
        struct pollfd events[] = {{session, POLLIN}, {signals, POLLIN}};
        poll(events, G_N_ELEMENTS(events), watch ? WATCH_MS : -1);
        if (watch)
            thread_watch_check(watch);
        if (events[1].revents)
            take_signal(signals, session, streams);
        char byte = 0;
        if (events[0].revents && read(session, &byte, 1) != 1)
            return -1;
        if (byte == EXEC_ENDED)
            return read(session, &byte, 1) == 1 ? (guchar)byte : -1;
        has_stopped |= byte == EXEC_STOPPED && streams_are_interactive(streams);
        if (has_stopped && !streams_are_held(streams)) {
            has_stopped = false;
            suspend(session, streams);
        }
    }
}

int thread_exec(const RunConnection *connection, const char *state, const char *id,
                char *const *command, OutputLog *log, GError **error)
{
    Identity identity;
    g_autoptr(Streams) streams =
        identity_choose(&identity, error) ? streams_new(&identity, true, state, id, error) : NULL;
    if (!streams)
        return -1;
    g_autoptr(ThreadWatch) watch =
        streams_are_interactive(streams) ? thread_watch_new(state, id) : NULL;
    sigset_t before;
    int signals = supervise_take_signals(&before);
    int status = signals >= 0 && start(connection->init_channel, streams, log, command)
                     ? wait_for_exit(connection->init_channel, signals, streams, watch)
                     : -1;
    supervise_return_signals(signals, &before);
    if (!streams_finish(streams, error))
        return -1;
    for (OutputSource source = OUTPUT_STDOUT; source <= OUTPUT_STDERR; source++)
        if (streams_unfinished(streams, source) >= 0)
            socket_service_send(connection->init_channel, EXEC_DRAIN,
                                streams_unfinished(streams, source));
    if (status < 0)
        error_set(error,
                  "the command did not finish, because the thread's sandbox ended or is out of "
                  "processes; see `postern show %s`",
                  id);
    return status;
}
