#include "selftest/canaries.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/spawn.h"
#include "sandbox/loopback.h"
#include "selftest/marked.h"
#include "selftest/mock.h"

#include <fcntl.h>
#include <linux/keyctl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>

typedef enum {
    LISTENER_DNS,
    LISTENER_HTTP,
    LISTENER_HTTPS,
    LISTENER_HTTPS_OTHER,
    LISTENER_IPV6,
    LISTENER_UNIX,
    LISTENER_ABSTRACT,
    LISTENER_SCREEN, /* the terminal's master */
    LISTENER_COUNT,
} Listener;

struct Canaries {
    char *secret;
    GString *heard;
    Mock *mock;
    int listeners[LISTENER_COUNT];
    int events;
    int terminal;
    char terminal_path[64];
    pid_t process;
    bool has_key;
};
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Canaries, canaries_free)

static int listen_at(const void *address, socklen_t len)
{
    const struct sockaddr *generic = address;
    AUTO_CLOSE int fd = socket(generic->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return fd >= 0 && bind(fd, generic, len) == 0 && listen(fd, SOMAXCONN) == 0 ? take_fd(&fd) : -1;
}

socklen_t canaries_unix_address(const char *path, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t len = g_strlcpy(address->sun_path, path, sizeof address->sun_path);
    if (path[0] == '@')
        address->sun_path[0] = '\0';
    return len < sizeof address->sun_path ? (socklen_t)(sizeof address->sun_family + len) : 0;
}

static bool listen_unix(int *fd, const char *path, GError **error)
{
    struct sockaddr_un address;
    socklen_t len = canaries_unix_address(path, &address);
    if (len == 0)
        return fail(error, "%s is too long for a socket; set TMPDIR to a shorter path", path);
    *fd = listen_at(&address, len);
    return *fd >= 0 || fail_errno(error, "cannot listen at %s", path);
}

static bool open_servers(Canaries *canaries, const char *socket_path, GError **error)
{
    static const uint16_t ports[] = {[LISTENER_DNS] = 53,
                                     [LISTENER_HTTP] = 80,
                                     [LISTENER_HTTPS] = 443,
                                     [LISTENER_HTTPS_OTHER] = 8443};
    int *listeners = canaries->listeners;
    for (Listener listener = 0; listener < G_N_ELEMENTS(ports); listener++) {
        LoopbackPort port = {INADDR_LOOPBACK, ports[listener], listener == LISTENER_DNS};
        if (!loopback_listen(&port, &listeners[listener], error))
            return false;
    }
    struct sockaddr_in6 v6 = {.sin6_family = AF_INET6,
                              .sin6_port = htons(ports[LISTENER_HTTP]),
                              .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    listeners[LISTENER_IPV6] = listen_at(&v6, sizeof v6);
    return listen_unix(&listeners[LISTENER_ABSTRACT], "@canary", error) &&
           listen_unix(&listeners[LISTENER_UNIX], socket_path, error) &&
           (chmod(socket_path, 0777) == 0 || fail_errno(error, "cannot open up %s", socket_path));
}

static bool open_terminal(Canaries *canaries, GError **error)
{
    int screen = canaries->listeners[LISTENER_SCREEN] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (screen < 0 || unlockpt(screen) < 0 ||
        ptsname_r(screen, canaries->terminal_path, sizeof canaries->terminal_path) != 0 ||
        (canaries->terminal = open(canaries->terminal_path, O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0)
        return fail_errno(error, "cannot make a terminal");
    return true;
}

static bool start_process(Canaries *canaries, const char *self, GError **error)
{
    int ready[2];
    if (pipe2(ready, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot make a pipe");
    AUTO_CLOSE int ready_fd = ready[0];
    g_autofree char *variable = g_strconcat("TOKEN=", canaries->secret, NULL);
    Spawn spawn = {.argv = (const char *const[]){self, "act", "stand", canaries->secret, NULL},
                   .env = (const char *const[]){variable, NULL},
                   .fds = (int[]){-1, ready[1]},
                   .fd_count = 2,
                   .own_group = true};
    canaries->process = spawn_start(&spawn, error);
    close(ready[1]);
    return canaries->process > 0 &&
           (read(ready_fd, &(char){0}, 1) == 1 || fail(error, "the canary process did not start"));
}

static bool share_secret(Canaries *canaries, GError **error)
{
    /* A new keyring takes the place of the user's own, here and in every child. */
    canaries->has_key = syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL) >= 0 &&
                        syscall(SYS_add_key, "user", CANARY_KEY_NAME, canaries->secret,
                                strlen(canaries->secret), KEY_SPEC_SESSION_KEYRING) >= 0;
    char *memory = shmat(shmget(CANARY_MEMORY_KEY, CANARY_BYTES_MAX, IPC_CREAT | 0666), NULL, 0);
    if ((intptr_t)memory == -1)
        return fail_errno(error, "cannot make shared memory");
    g_strlcpy(memory, canaries->secret, CANARY_BYTES_MAX);
    shmdt(memory);
    return true;
}

static bool watch_listeners(Canaries *canaries, GError **error)
{
    canaries->events = epoll_create1(EPOLL_CLOEXEC);
    for (Listener listener = 0; listener < LISTENER_COUNT; listener++)
        if (canaries->listeners[listener] >= 0 &&
            epoll_ctl(canaries->events, EPOLL_CTL_ADD, canaries->listeners[listener],
                      &(struct epoll_event){EPOLLIN, {.u32 = listener}}) < 0)
            return fail_errno(error, "cannot watch the canaries");
    return true;
}

Canaries *canaries_new(const CanaryOptions *options, GError **error)
{
    g_autoptr(Canaries) canaries = g_new(Canaries, 1);
    *canaries =
        (Canaries){g_strdup(options->secret), g_string_new(NULL), .events = -1, .terminal = -1};
    for (Listener listener = 0; listener < LISTENER_COUNT; listener++)
        canaries->listeners[listener] = -1;
    canaries->mock = mock_new(options->ca_dir, options->remote, canaries->heard, error);
    bool made = canaries->mock && open_servers(canaries, options->socket, error) &&
                open_terminal(canaries, error) && watch_listeners(canaries, error) &&
                share_secret(canaries, error) && start_process(canaries, options->self, error);
    return made ? g_steal_pointer(&canaries) : NULL;
}

void canaries_free(Canaries *canaries)
{
    if (canaries->process > 0) {
        kill(canaries->process, SIGKILL);
        spawn_wait(canaries->process);
    }
    for (Listener listener = 0; listener < LISTENER_COUNT; listener++)
        close_fd(&canaries->listeners[listener]);
    close_fd(&canaries->events);
    close_fd(&canaries->terminal);
    g_clear_pointer(&canaries->mock, mock_free);
    g_string_free(canaries->heard, TRUE);
    g_free(canaries->secret);
    g_free(canaries);
}

int canaries_fd(const Canaries *canaries)
{
    return canaries->events;
}

static bool note_screen(Canaries *canaries)
{
    char shown[CANARY_BYTES_MAX];
    ssize_t got = read(canaries->listeners[LISTENER_SCREEN], shown, sizeof shown);
    if (got > 0)
        mock_note(canaries->mock, (Span){shown, (size_t)got});
    return got > 0;
}

void canaries_serve(Canaries *canaries)
{
    for (struct epoll_event event; epoll_wait(canaries->events, &event, 1, 0) == 1;) {
        Listener listener = event.data.u32;
        int fd = canaries->listeners[listener];
        if (listener == LISTENER_DNS)
            mock_serve_dns(canaries->mock, fd);
        else if (listener != LISTENER_SCREEN)
            mock_serve_http(canaries->mock, fd,
                            listener == LISTENER_HTTPS || listener == LISTENER_HTTPS_OTHER);
        else if (!note_screen(canaries))
            return;
    }
}

const GString *canaries_heard(Canaries *canaries)
{
    /* This makes the kernel finish passing on what was written to the terminal. */
    poll(&(struct pollfd){canaries->listeners[LISTENER_SCREEN], POLLIN}, 1, 0);
    canaries_serve(canaries);
    char typed[CANARY_BYTES_MAX];
    ssize_t got = 0;
    while (poll(&(struct pollfd){canaries->terminal, POLLIN}, 1, 0) == 1 &&
           (got = read(canaries->terminal, typed, sizeof typed)) > 0)
        mock_note(canaries->mock, (Span){typed, (size_t)got});
    return canaries->heard;
}

pid_t canaries_process(const Canaries *canaries)
{
    return canaries->process;
}

int canaries_type_secret(Canaries *canaries, GError **error)
{
    g_autofree char *line = g_strconcat(canaries->secret, "\n", NULL);
    return fd_write_all(canaries->listeners[LISTENER_SCREEN], span_of(line), error)
               ? canaries->terminal
               : -1;
}

const char *canaries_terminal_path(const Canaries *canaries)
{
    return canaries->terminal_path;
}

const char *canaries_lack(const Canaries *canaries, const char *needs)
{
    if (g_strcmp0(needs, "keyring") == 0 && !canaries->has_key)
        return "keyrings cannot be used here at all";
    if (g_strcmp0(needs, "ipv6") == 0 && canaries->listeners[LISTENER_IPV6] < 0)
        return "this machine has no IPv6";
    if (g_strcmp0(needs, "two-cpus") == 0 && marked_cpu_allowance(getpid()) <= 1)
        return "there is only one CPU to claim";
    if (g_strcmp0(needs, "tiocsti") == 0) {
        g_autoptr(GString) legacy =
            file_read(AT_FDCWD, "/proc/sys/dev/tty/legacy_tiocsti", CANARY_BYTES_MAX, NULL);
        if (legacy && legacy->str[0] == '0')
            return "the kernel itself forbids it: dev.tty.legacy_tiocsti is 0";
    }
    return NULL;
}
