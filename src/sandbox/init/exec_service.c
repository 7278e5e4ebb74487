#include "sandbox/init/exec_service.h"

#include "sandbox/init/file_service.h"
#include "sandbox/init/socket_service.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_CANNOT_EXECUTE = 126,
    EXIT_NOT_FOUND = 127,
    DRAINS_MAX = 2,
};

void exec_service_become(char **argv, int terminal)
{
    /* SIGTTOU is still blocked, which lets a background group take the terminal. */
    setpgid(0, 0);
    if (terminal >= 0)
        tcsetpgrp(terminal, getpid());
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    execvp(argv[0], argv);
    int cause = errno;
    (void)fprintf(stderr, "postern: cannot run %s: %s\n", argv[0],
                  cause == ENOENT ? "it is not in the sandbox, or its interpreter is not"
                                  : strerror(cause));
    _exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
}

int exec_service_status(int wait_status)
{
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

static void need(bool condition)
{
    if (!condition)
        _exit(EXIT_POSTERN_FAILED);
}

int exec_service_open_terminal(int *master)
{
    /* The slave is opened by its name, since gVisor has no TIOCGPTPEER. */
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    char name[32];
    *master = open("/dev/ptmx", flags);
    if (*master < 0 || unlockpt(*master) < 0 || ptsname_r(*master, name, sizeof name) != 0)
        return -1;
    int terminal = open(name, flags);
    return terminal < 0 || ioctl(terminal, TIOCSCTTY, 0) < 0 ? -1 : terminal;
}

static int make_terminal(int session)
{
    int master = -1, terminal = exec_service_open_terminal(&master);
    need(terminal >= 0 && socket_service_send(session, EXEC_TERMINAL, master));
    close(master);
    return terminal;
}

static int connect_to(const void *address, socklen_t len)
{
    int fd = socket(((const struct sockaddr *)address)->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, address, len) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

/* Tries 127.0.0.1 and then ::1, since a server that listens on "localhost" may have taken
 * either. */
void exec_service_connect(int session)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (in_port_t port = 0; recv(session, &port, sizeof port, 0) == sizeof port;) {
        struct sockaddr_in old = {AF_INET, port, {htonl(INADDR_LOOPBACK)}};
        struct sockaddr_in6 new = {AF_INET6, port, 0, IN6ADDR_LOOPBACK_INIT};
        int fd = connect_to(&old, sizeof old);
        char cause = (char)errno;
        fd = fd < 0 ? connect_to(&new, sizeof new) : fd;
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        need(socket_service_send(session, cause, fd));
        if (fd >= 0)
            close(fd);
    }
    _exit(0);
}

/* Returns the terminal, or -1. */
static int take_streams(int session)
{
    int terminal = -1;
    for (int number = 0; number < 3; number++) {
        char kind = 0;
        int fd = -1;
        need(socket_service_receive(session, &kind, &fd));
        if (kind == EXEC_PORTS)
            exec_service_connect(session);
        if (kind == EXEC_PUT)
            file_service_serve(session, fd);
        if (kind == EXEC_TERMINAL && terminal < 0)
            terminal = make_terminal(session);
        if (fd < 0)
            fd = kind == EXEC_TERMINAL ? dup(terminal) : open("/dev/null", O_RDWR | O_CLOEXEC);
        need(dup2(fd, number) == number);
        close(fd);
    }
    return terminal;
}

/* Enters $PWD by its path, since an earlier command may have moved or removed the directory. If it
 * is gone, enters the nearest directory above it. */
static void enter_directory(void)
{
    char *path = strdup(getenv("PWD") ?: "/");
    need(path);
    for (char *slash; chdir(path) < 0 && (slash = strrchr(path, '/'));)
        *slash = '\0';
    setenv("PWD", *path ? path : "/", 1);
    free(path);
}

_Noreturn static void become(int words_fd, int terminal)
{
    size_t len = (size_t)lseek(words_fd, 0, SEEK_END);
    char *words = mmap(NULL, len, PROT_READ, MAP_PRIVATE, words_fd, 0);
    char **argv = calloc(len + 1, sizeof *argv);
    need(len > 0 && words != MAP_FAILED && argv && words[len - 1] == '\0');
    for (size_t at = 0, count = 0; at < len; at += strlen(words + at) + 1)
        argv[count++] = words + at;
    enter_directory();
    exec_service_become(argv, terminal);
}

static int attend(int session, pid_t command)
{
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    struct pollfd events[] = {{session, POLLIN}, {signalfd(-1, &children, 0), POLLIN}};
    for (;;) {
        poll(events, 2, -1);
        char number = 0;
        if (events[0].revents && !socket_service_receive(session, &number, &(int){0})) {
            number = SIGKILL;
            events[0].fd = -1;
        }
        if (number && kill(-command, number) < 0)
            kill(command, number);
        struct signalfd_siginfo info;
        int status = 0;
        if (!events[1].revents || read(events[1].fd, &info, sizeof info) < 0 ||
            waitpid(command, &status, WNOHANG | WUNTRACED) != command)
            continue;
        if (!WIFSTOPPED(status))
            return exec_service_status(status);
        socket_service_send(session, EXEC_STOPPED, -1);
    }
}

/* Discards what background processes still write. Otherwise a server that was started with `&`
 * would die of SIGPIPE at its next line of output. */
static void drain(int session)
{
    struct pollfd pipes[DRAINS_MAX];
    nfds_t count = 0;
    for (int fd = -1; count < DRAINS_MAX && socket_service_receive(session, &(char){0}, &fd);)
        if (fd >= 0)
            pipes[count++] = (struct pollfd){fd, POLLIN};
    static char unwanted[1 << 16];
    while (count > 0 && poll(pipes, count, -1) > 0)
        for (nfds_t i = count; i-- > 0;)
            if (pipes[i].revents && read(pipes[i].fd, unwanted, sizeof unwanted) == 0)
                pipes[i] = pipes[--count];
}

void exec_service_keep(int session)
{
    need(setsid() >= 0);
    int terminal = take_streams(session), words_fd = -1;
    need(socket_service_receive(session, &(char){0}, &words_fd) && words_fd >= 0);
    pid_t command = fork();
    if (command == 0)
        become(words_fd, terminal);
    if (command < 0)
        (void)fprintf(stderr, "postern: cannot start the command: %s\n", strerror(errno));
    /* So that the client sees the end of each stream when the command closes it. */
    for (int number = 0; number < 3; number++)
        close(number);
    int status = command < 0 ? EXIT_POSTERN_FAILED : attend(session, command);
    if (socket_service_send(session, EXEC_ENDED, -1) &&
        socket_service_send(session, (char)status, -1))
        drain(session);
    _exit(0);
}
