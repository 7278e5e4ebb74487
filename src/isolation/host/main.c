/* postern-vm-host: process 1 of the namespace sandbox around QEMU or runsc;
 * isolation/machine_spec.h shows the whole chain. The supervisor starts it in place of
 * postern-init, and it holds no secret.
 *
 * It starts the machine and waits for the guest's hello. It then sends the guest the run's streams,
 * the supervisor's channel and the spec, and from there on relays descriptors and signals. It exits
 * with the status that the guest reports, and the kernel then kills the machine. If the machine
 * fails instead, the end of its console output goes into the error for the supervisor. */
#include "base/channel.h"
#include "base/fd.h"
#include "isolation/backend.h"
#include "isolation/link/link.h"
#include "isolation/operations.h"
#include "sandbox/init/exec_service.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

enum {
    BOOT_SECONDS_MAX = 300,
    CONSOLE_TAIL_MAX = 1500,
    CONSOLE_WAIT_MS = 200,
};

typedef struct {
    MachineSpec spec;
    const Backend *backend; /* NULL until the spec has been read */
    Link *link;
    int channel; /* open until we exit, which is how the supervisor learns of the end */
    int signals;
    int console;
    GString *console_tail;
    bool has_booted;
} VmHost;

static void send_spec(VmHost *host)
{
    link_send(host->link, MESSAGE_CLOCK, (uint64_t)g_get_real_time(), -1);
    for (int number = 0; number < 3; number++) {
        if (host->spec.streams[number] >= 0)
            link_send(host->link, MESSAGE_STREAM, (uint64_t)number, fcntl(number, F_DUPFD, 3));
        dup2(host->console, number);
    }
    link_send(host->link, MESSAGE_CHANNEL, 0, dup(host->channel));
    lseek(MACHINE_SPEC_FD, 0, SEEK_SET);
    link_send(host->link, MESSAGE_SPEC, 0, MACHINE_SPEC_FD);
}

static void on_message(void *data, uint32_t type, uint64_t value, int fd)
{
    VmHost *host = data;
    close_fd(&fd);
    if (type == MESSAGE_LIMIT && (value == REACHED_MEMORY || value == REACHED_PIDS))
        channel_send(host->channel,
                     json_pack("{s:s}", "type", reached_limit_name((ReachedLimit)value)), -1, NULL);
    /* The kernel then kills the machine. */
    if (type == MESSAGE_EXIT)
        _exit((int)(value & 0xff));
    if (type == MESSAGE_HELLO && !host->has_booted) {
        host->has_booted = true;
        send_spec(host);
    }
}

/* The edge's sockets are in this sandbox, at the addresses that they have in the guest. */
static int dial(void *data, uint64_t place)
{
    const GArray *ports = ((const VmHost *)data)->spec.ports;
    return place < ports->len ? loopback_connect(&g_array_index(ports, LoopbackPort, place)) : -1;
}

static bool read_console(VmHost *host)
{
    char bytes[4096];
    ssize_t len = read(host->console, bytes, sizeof bytes);
    GString *words = g_string_append_len(host->console_tail, bytes, MAX(len, 0));
    g_string_erase(words, 0, (gssize)(words->len - MIN(words->len, CONSOLE_TAIL_MAX)));
    return len > 0;
}

static bool take_signal(const VmHost *host, GError **error)
{
    struct signalfd_siginfo info;
    if (read(host->signals, &info, sizeof info) != sizeof info)
        return true;
    int number = (int)info.ssi_signo;
    if (number == SIGCHLD)
        return (info.ssi_code != CLD_EXITED && info.ssi_code != CLD_KILLED &&
                info.ssi_code != CLD_DUMPED) ||
               fail(error, "gVisor, QEMU or a helper of theirs has exited, so the run cannot go "
                           "on; see `postern doctor`");
    /* Stop the machine's own processes: a guest that was only asked to stop could go on running
     * while the supervisor is suspended and watches no limit. */
    if (number == SIGTSTP || number == SIGCONT)
        kill(-1, number == SIGTSTP ? SIGSTOP : SIGCONT);
    if (number != SIGTSTP && number != SIGPIPE)
        link_send(host->link, MESSAGE_SIGNAL, (uint64_t)number, -1);
    return true;
}

/* Returns only if the machine fails. */
static bool relay(VmHost *host, GError **error)
{
    gint64 deadline_us = g_get_monotonic_time() + (gint64)BOOT_SECONDS_MAX * G_USEC_PER_SEC;
    for (;;) {
        struct pollfd events[] = {{host->signals, POLLIN}, {host->console, POLLIN}};
        if (!link_step(host->link, events, 2, host->has_booted ? -1 : 1000, error) ||
            (events[0].revents && !take_signal(host, error)))
            return false;
        if (events[1].revents)
            read_console(host);
        if (!host->has_booted && g_get_monotonic_time() > deadline_us)
            return fail(error, "the guest did not boot within %d seconds", BOOT_SECONDS_MAX);
    }
}

static bool read_spec(VmHost *host, GError **error)
{
    if (!machine_spec_from_fd(MACHINE_SPEC_FD, &host->spec, error))
        return false;
    const Backend *backend = backend_named(host->spec.backend);
    if (!backend || !backend->start_machine)
        return fail(error, "this helper cannot start the isolation \"%s\"; reinstall Postern",
                    host->spec.backend);
    host->backend = backend;
    return true;
}

static bool start(VmHost *host, GError **error)
{
    /* A file server keeps a descriptor for each file that the guest knows. */
    fd_raise_limit();
    int transport[2], console[2];
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, transport) < 0 ||
        pipe2(console, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot make the sockets and pipes for the guest");
    host->link = link_new(transport[0], LINK_HOST, (LinkOwner){on_message, dial, host});
    host->console = console[0];
    AUTO_CLOSE int theirs = transport[1];
    /* Our copy of the console's writing end stays open, so that poll(2) never reports a hang-up on
     * it. */
    Machine machine = {&host->spec, theirs, console[1]};
    if (!read_spec(host, error) || !host->backend->start_machine(&machine, error))
        return false;
    /* A machine that is taken over has our uid, so we must not be traceable. That is soon enough
     * here, because none of the run's code has started. */
    sigset_t all;
    sigfillset(&all);
    return (prctl(PR_SET_DUMPABLE, 0) == 0 && sigprocmask(SIG_SETMASK, &all, NULL) == 0 &&
            (host->signals = signalfd(-1, &all, SFD_CLOEXEC)) >= 0) ||
           fail_errno(error, "cannot watch signals");
}

int main(int argc, char **argv)
{
    if (argc != 3 || getpid() != 1) {
        (void)fputs("postern-vm-host is started by postern, as process 1 of a sandbox\n", stderr);
        return EXIT_POSTERN_FAILED;
    }
    prctl(PR_SET_NAME, "postern-vm-host");
    VmHost host = {.channel = (int)strtol(argv[1], NULL, 10),
                   .console = -1,
                   .console_tail = g_string_new(NULL)};
    GError *error = NULL;
    if (start(&host, &error))
        relay(&host, &error);
    for (int turn = 0; turn < 16; turn++)
        if (poll(&(struct pollfd){host.console, POLLIN}, 1, CONSOLE_WAIT_MS) < 1 ||
            !read_console(&host))
            break;
    const char *words = g_strstrip(host.console_tail->str);
    GError *told = g_error_new(POSTERN_ERROR, 0, "%s failed: %s%s%s",
                               host.backend ? host.backend->machine_title : "postern-vm-host",
                               error->message, *words ? "; its last output was:\n" : "", words);
    channel_send_error(host.channel, told);
    _exit(128 + SIGKILL);
}
