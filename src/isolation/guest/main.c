/* postern-guest: process 1 under a run's own kernel; isolation/machine_spec.h shows the whole
 * chain. It says hello on the link, and gets the run's streams and its MachineSpec from the host.
 * It then starts postern-init in a new PID namespace, from which the run cannot see this process,
 * and relays descriptors until init ends. The host trusts nothing that it sends. */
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
    int spec_fd;
    MachineSpec spec;
    int cgroup;
    pid_t init;
} Guest;

static void on_message(void *data, uint32_t type, uint64_t value, int fd)
{
    Guest *guest = data;
    if (type == MESSAGE_CLOCK && guest->is_vm)
        settimeofday(&(struct timeval){(time_t)(value / G_USEC_PER_SEC),
                                       (suseconds_t)(value % G_USEC_PER_SEC)},
                     NULL);
    else if (type == MESSAGE_STREAM)
        guest->streams[value % 3] = fd;
    else if (type == MESSAGE_CHANNEL)
        guest->channel = fd;
    else if (type == MESSAGE_SPEC)
        guest->spec_fd = fd;
    else if (type == MESSAGE_SIGNAL && guest->init > 0)
        kill(guest->init, (int)value);
}

/* gVisor shows the run's files as owned by root. So there the run gets a user namespace in which
 * that uid is SANDBOX_ID. */
static bool drop_privilege(const Guest *guest, GError **error)
{
    if (guest->spec.root)
        return true;
    return (guest->is_vm || identity_nest(SANDBOX_ID, error)) && identity_assume(error);
}

G_GNUC_NORETURN static void become_init(const Guest *guest)
{
    const MachineSpec *spec = &guest->spec;
    int fds[3];
    for (int i = 0; i < 3; i++)
        fds[i] = spec->streams[i] == MACHINE_SAME_PIPE ? guest->streams[MAX(i - 1, 0)]
                 : spec->streams[i] < 0                ? spec->streams[i]
                                                       : guest->streams[i];
    SandboxSpec init = {.filtering = spec->root ? FILTER_NONE : spec->filtering,
                        .argv = (const char *const *)spec->argv,
                        .env = (const char *const *)spec->env,
                        .cwd = spec->cwd,
                        .fds = fds,
                        .fd_count = 3};
    GError *error = NULL;
    int init_fd = open(MACHINE_INIT, O_PATH | O_CLOEXEC);
    umask(022);
    if (init_fd < 0 || mount("proc", "/proc", "proc", 0, NULL) < 0)
        error_set_errno(&error, "cannot open postern-init or mount /proc in the guest");
    else if (guest_limits_join(guest->cgroup, &error) && drop_privilege(guest, &error) &&
             rlimit_cap(RLIMIT_CORE, 0, &error))
        start_init_exec(&init, false, guest->channel, init_fd);
    channel_send_error(guest->channel, error);
    _exit(EXIT_POSTERN_FAILED);
}

static bool fork_init(Guest *guest, GError **error)
{
    guest->init = (pid_t)syscall(SYS_clone, CLONE_NEWPID | SIGCHLD, NULL, NULL, NULL, NULL);
    if (guest->init == 0)
        become_init(guest);
    for (int i = 0; i < 3; i++)
        close_fd(&guest->streams[i]);
    close_fd(&guest->channel);
    return guest->init > 0 || fail_errno(error, "cannot start init");
}

/* Serves the link and the edge's ports until init has ended. Returns init's status, or -1. */
static int relay(Guest *guest, EdgePorts *edge_ports, GError **error)
{
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    AUTO_CLOSE int signals = signalfd(-1, &children, SFD_CLOEXEC);
    for (;;) {
        g_autoptr(GArray) waits = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
        g_array_append_vals(waits, &(struct pollfd){signals, POLLIN}, 1);
        edge_ports_wait(edge_ports, waits);
        struct pollfd *events = &g_array_index(waits, struct pollfd, 0);
        if (!link_step(guest->link, events, waits->len, -1, error))
            return -1;
        edge_ports_serve(edge_ports, events + 1);
        struct signalfd_siginfo info;
        int status = 0;
        if (events[0].revents && read(signals, &info, sizeof info) > 0 &&
            waitpid(guest->init, &status, WNOHANG) == guest->init)
            return exec_service_status(status);
    }
}

/* Returns only on failure. After a normal end, postern-vm-host kills the machine. */
static bool serve(Guest *guest, GError **error)
{
    struct stat info;
    if (fstatat(AT_FDCWD, "/", &info, AT_NO_AUTOMOUNT) < 0)
        return fail(error, "this runsc is so old that ls and stat would fail; install a newer one, "
                           "such as Debian 13's");
    int transport = guest->is_vm ? boot_open_link(error) : STDIN_FILENO;
    if (transport < 0)
        return false;
    guest->link = link_new(transport, LINK_GUEST, (LinkOwner){on_message, NULL, guest});
    link_send(guest->link, MESSAGE_HELLO, 0, -1);
    while (guest->spec_fd < 0)
        if (!link_step(guest->link, NULL, 0, -1, error))
            return false;
    if (!machine_spec_from_fd(guest->spec_fd, &guest->spec, error) ||
        (guest->cgroup = guest_limits_make(&guest->spec.limits, guest->is_vm, error)) < 0 ||
        (guest->is_vm && !boot_enter_root(&guest->spec, error)))
        return false;
    EdgePorts *edge_ports = edge_ports_open(guest->spec.ports, guest->link, error);
    int status = edge_ports && fork_init(guest, error) ? relay(guest, edge_ports, error) : -1;
    if (status < 0)
        return false;
    for (link_flush(guest->link); !link_is_flushed(guest->link);)
        if (!link_step(guest->link, NULL, 0, -1, error))
            return false;
    link_send(guest->link, MESSAGE_LIMIT, guest_limits_reached(guest->cgroup), -1);
    link_send(guest->link, MESSAGE_EXIT, (uint64_t)status, -1);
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
                   .spec_fd = -1};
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
