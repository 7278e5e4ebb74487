/* postern-init: process 1 of a sandbox. It runs under all of the sandbox's restrictions, and holds
 * no secret.
 *
 *     postern-init CHANNEL_FD TERMINAL_FD [COMMAND...]
 *
 * CHANNEL_FD is a socket to the supervisor. TERMINAL_FD is the sandbox's terminal, or -1. Init
 * sends "ready", starts the command on the first message back, and exits with the command's status;
 * the kernel then kills all that is left. A message that brings a descriptor is not the start: it
 * opens a session (exec_service.h) in which the edge connects to published ports. SIGTSTP and
 * SIGCONT stop and continue the whole sandbox, and other signals go to the command's process group.
 *
 * Each message after the start opens a session that can run a command or replace files. With no
 * COMMAND, the sandbox is a thread's. Any other signal then sends SIGTERM to every process, and
 * init exits once they are gone. */
#include "sandbox/init/exec_service.h"
#include "sandbox/init/socket_service.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    int channel;
    int signals;
    pid_t command; /* 0 for a thread */
    bool paused;
    bool ending;
} Init;

static void say(int channel, const char *message)
{
    if (send(channel, message, strlen(message), MSG_NOSIGNAL | MSG_DONTWAIT) < 0 && errno != EAGAIN)
        _exit(EXIT_POSTERN_FAILED);
}

_Noreturn static void give_up(int channel, const char *what)
{
    char message[200];
    (void)snprintf(message, sizeof message,
                   "{\"type\":\"error\",\"message\":\"init cannot %s: %s\"}", what,
                   strerror(errno));
    say(channel, message);
    _exit(EXIT_POSTERN_FAILED);
}

static void reap(const Init *init)
{
    int status = 0;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        if (pid != init->command)
            continue;
        if (!WIFSTOPPED(status))
            _exit(exec_service_status(status));
        if (!init->paused)
            say(init->channel, "{\"type\":\"stopped\"}");
    }
    if (init->ending && waitpid(-1, NULL, WNOHANG) < 0)
        _exit(0);
}

static void handle(Init *init, int signal_number)
{
    if (signal_number == SIGCHLD) {
        reap(init);
    } else if (signal_number == SIGTSTP || signal_number == SIGCONT) {
        init->paused = signal_number == SIGTSTP;
        kill(-1, init->paused ? SIGSTOP : SIGCONT);
    } else if (!init->command) {
        init->ending = true;
        kill(-1, SIGTERM);
        reap(init);
    } else if (kill(-init->command, signal_number) < 0) {
        kill(init->command, signal_number);
    }
}

static void serve(const Init *init, int session, void (*service)(int session))
{
    if (fork() == 0) {
        close(init->channel);
        close(init->signals);
        /* Otherwise the reader of the command's output would wait for this process too. */
        for (int number = 0; service == exec_service_connect && number < 3; number++)
            close(number);
        service(session);
    }
    close(session);
}

static void await_start(const Init *init)
{
    for (int fd = -1; socket_service_receive(init->channel, &(char){0}, &fd);
         serve(init, fd, exec_service_connect))
        if (fd < 0)
            return;
    _exit(EXIT_POSTERN_FAILED);
}

static bool start_keeper(const Init *init)
{
    int session = -1;
    if (!socket_service_receive(init->channel, &(char){0}, &session))
        return false;
    serve(init, session, exec_service_keep);
    return true;
}

static void start_command(Init *init, char **argv, int terminal)
{
    init->command = fork();
    if (init->command < 0)
        give_up(init->channel, "start the command");
    if (init->command == 0)
        exec_service_become(argv, terminal);
    /* So that the writer of the command's input learns when the command has closed it. */
    close(STDIN_FILENO);
}

int main(int argc, char **argv)
{
    if (argc < 3 || getpid() != 1) {
        (void)fputs("postern-init is started by postern, as process 1 of a sandbox\n", stderr);
        return EXIT_POSTERN_FAILED;
    }
    Init init = {.channel = (int)strtol(argv[1], NULL, 10)};
    int terminal = (int)strtol(argv[2], NULL, 10);

    /* Not dumpable: the command has our uid, and could otherwise trace us and take the channel. */
    if (prctl(PR_SET_DUMPABLE, 0) < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 ||
        fcntl(init.channel, F_SETFD, FD_CLOEXEC) < 0)
        give_up(init.channel, "protect itself");
    prctl(PR_SET_NAME, "postern-init");
    sigset_t all;
    sigfillset(&all);
    init.signals = sigprocmask(SIG_SETMASK, &all, NULL) < 0 ? -1 : signalfd(-1, &all, SFD_CLOEXEC);
    if (init.signals < 0)
        give_up(init.channel, "watch signals");

    say(init.channel, "{\"type\":\"ready\"}");
    await_start(&init);
    if (argv[3])
        start_command(&init, argv + 3, terminal);

    for (;;) {
        struct pollfd events[] = {{.fd = init.signals, .events = POLLIN},
                                  {.fd = init.channel, .events = POLLIN}};
        struct signalfd_siginfo info;
        if ((poll(events, 2, -1) < 0 && errno != EINTR) ||
            (events[1].revents && !start_keeper(&init)))
            _exit(EXIT_POSTERN_FAILED);
        if (events[0].revents && read(init.signals, &info, sizeof info) == sizeof info)
            handle(&init, (int)info.ssi_signo);
    }
}
