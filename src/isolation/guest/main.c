/* postern-guest: the first process under a run's own kernel; see isolation/machine_spec.h. It
 * starts init in a PID namespace, out of the run's sight, and carries init's descriptors. The host
 * trusts none of it. */
#include "base/channel.h"
#include "base/fd.h"
#include "base/spawn.h"
#include "isolation/guest/boot.h"
#include "isolation/guest/edge_ports.h"
#include "isolation/guest/guest_limits.h"
#include "sandbox/confine/rlimit.h"
#include "sandbox/init/exec_service.h"
#include "sandbox/start_init.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <termios.h>

enum {
    FILES_MAX = 1 << 19
};

typedef struct {
    bool is_vm;
    Link *link;
    int streams[3];
    int channel;
    int order_fd;
    Order order;
    int cgroup;
    pid_t init;
} Guest;

static void hear(void *data, uint32_t word, uint64_t value, int fd)
{
    Guest *guest = data;
    if (word == WORD_CLOCK && guest->is_vm)
        settimeofday(&(struct timeval){(time_t)(value / G_USEC_PER_SEC),
                                       (suseconds_t)(value % G_USEC_PER_SEC)},
                     NULL);
    else if (word == WORD_STREAM)
        guest->streams[value % 3] = fd;
    else if (word == WORD_CHANNEL)
        guest->channel = fd;
    else if (word == WORD_ORDER)
        guest->order_fd = fd;
    else if (word == WORD_SIGNAL && guest->init > 0)
        kill(guest->init, (int)value);
}

/* gVisor shows the run's files as root's, so there the run is root by another name. */
static bool drop_privilege(const Guest *guest, GError **error)
{
    if (guest->order.root)
        return true;
    return (guest->is_vm || identity_nest(SANDBOX_ID, error)) && identity_assume(error);
}

G_GNUC_NORETURN static void become_init(const Guest *guest)
{
    const Order *order = &guest->order;
    int fds[3];
    for (int i = 0; i < 3; i++)
        fds[i] = order->streams[i] == ORDER_SAME_PIPE ? guest->streams[MAX(i - 1, 0)]
                 : order->streams[i] < 0              ? order->streams[i]
                                                      : guest->streams[i];
    SandboxSpec spec = {.filtering = order->root ? FILTER_NONE : order->filtering,
                        .argv = (const char *const *)order->argv,
                        .env = (const char *const *)order->env,
                        .cwd = order->cwd,
                        .fds = fds,
                        .fd_count = 3};
    GError *error = NULL;
    int init_fd = open(ORDER_INIT, O_PATH | O_CLOEXEC);
    umask(022);
    if (init_fd < 0 || mount("proc", "/proc", "proc", 0, NULL) < 0)
        error_set_errno(&error, "cannot prepare for init in the guest");
    else if (guest_limits_join(guest->cgroup, &error) && drop_privilege(guest, &error) &&
             rlimit_cap(RLIMIT_CORE, 0, &error))
        threshold_cross(&spec, false, guest->channel, init_fd);
    channel_send_error(guest->channel, error);
    _exit(EXIT_POSTERN_FAILED);
}

static bool start_init(Guest *guest, GError **error)
{
    guest->init = (pid_t)syscall(SYS_clone, CLONE_NEWPID | SIGCHLD, NULL, NULL, NULL, NULL);
    if (guest->init == 0)
        become_init(guest);
    for (int i = 0; i < 3; i++)
        close_fd(&guest->streams[i]);
    close_fd(&guest->channel);
    return guest->init > 0 || fail_errno(error, "cannot start init");
}

/* Until init has ended. Returns its status, or -1. */
static int carry(Guest *guest, Inlets *inlets, GError **error)
{
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    AUTO_CLOSE int signals = signalfd(-1, &children, SFD_CLOEXEC);
    for (;;) {
        g_autoptr(GArray) waits = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
        g_array_append_vals(waits, &(struct pollfd){signals, POLLIN}, 1);
        inlets_wait(inlets, waits);
        struct pollfd *events = &g_array_index(waits, struct pollfd, 0);
        if (!link_step(guest->link, events, waits->len, -1, error))
            return -1;
        inlets_serve(inlets, events + 1);
        struct signalfd_siginfo info;
        int status = 0;
        if (events[0].revents && read(signals, &info, sizeof info) > 0 &&
            waitpid(guest->init, &status, WNOHANG) == guest->init)
            return exec_service_status(status);
    }
}

/* Returns only on failure: the ferry ends the machine. */
static bool serve(Guest *guest, GError **error)
{
    struct stat info;
    if (fstatat(AT_FDCWD, "/", &info, AT_NO_AUTOMOUNT) < 0)
        return fail(error, "this runsc is so old that ls and stat would fail; install a newer one, "
                           "such as Debian 13's");
    int stream = guest->is_vm ? boot_open_link(error) : STDIN_FILENO;
    if (stream < 0)
        return false;
    guest->link = link_new(stream, LINK_GUEST, (LinkOwner){hear, NULL, guest});
    link_tell(guest->link, WORD_HELLO, 0, -1);
    while (guest->order_fd < 0)
        if (!link_step(guest->link, NULL, 0, -1, error))
            return false;
    if (!order_from_fd(guest->order_fd, &guest->order, error) ||
        (guest->cgroup = guest_limits_make(&guest->order, error)) < 0 ||
        (guest->is_vm && !boot_enter_root(&guest->order, error)))
        return false;
    Inlets *inlets = inlets_open(guest->order.ports, guest->link, error);
    int status = inlets && start_init(guest, error) ? carry(guest, inlets, error) : -1;
    if (status < 0)
        return false;
    for (link_flush(guest->link); !link_is_flushed(guest->link);)
        if (!link_step(guest->link, NULL, 0, -1, error))
            return false;
    link_tell(guest->link, WORD_BREACH, guest_limits_breach(guest->cgroup), -1);
    link_tell(guest->link, WORD_EXIT, (uint64_t)status, -1);
    while (link_step(guest->link, NULL, 0, -1, error))
        continue;
    return false;
}

int main(int argc, char **argv)
{
    if (getpid() != 1) {
        (void)fputs("postern-guest is started by postern, under a run's own kernel\n", stderr);
        return EXIT_POSTERN_FAILED;
    }
    Guest guest = {.is_vm = argc < 2 || !g_str_equal(argv[1], "--gvisor"),
                   .streams = {-1, -1, -1},
                   .channel = -1,
                   .order_fd = -1};
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){FILES_MAX, FILES_MAX});
    GError *error = NULL;
    serve(&guest, &error);
    (void)fprintf(stderr, "%s\n", error ? error->message : g_strerror(errno));
    /* A kernel whose first process ends fills the console with its panic. */
    if (guest.is_vm && tcdrain(STDERR_FILENO) == 0)
        reboot(RB_AUTOBOOT);
    return EXIT_POSTERN_FAILED;
}
