/* postern-vm-host: process 1 of the sandbox that holds a guest's machine; see
 * isolation/machine_spec.h. It is started as init is, and like init it holds nothing. */
#include "base/channel.h"
#include "base/fd.h"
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
    LAST_WORDS_MAX = 1500,
    LAST_WORDS_WAIT_MS = 200,
};

typedef struct {
    Order order;
    Link *link;
    int channel; /* open until we exit, which is how the supervisor learns of the end */
    int signals;
    int console;
    GString *last_words;
    bool has_booted;
} Ferry;

static void send_order(Ferry *ferry)
{
    link_tell(ferry->link, WORD_CLOCK, (uint64_t)g_get_real_time(), -1);
    for (int number = 0; number < 3; number++) {
        if (ferry->order.streams[number] >= 0)
            link_tell(ferry->link, WORD_STREAM, (uint64_t)number, fcntl(number, F_DUPFD, 3));
        dup2(ferry->console, number);
    }
    link_tell(ferry->link, WORD_CHANNEL, 0, dup(ferry->channel));
    lseek(ORDER_FD, 0, SEEK_SET);
    link_tell(ferry->link, WORD_ORDER, 0, ORDER_FD);
}

static void hear(void *data, uint32_t word, uint64_t value, int fd)
{
    Ferry *ferry = data;
    close_fd(&fd);
    if (word == WORD_BREACH && (value == REACHED_MEMORY || value == REACHED_PIDS))
        channel_send(ferry->channel,
                     json_pack("{s:s}", "type", reached_limit_name((ReachedLimit)value)), -1, NULL);
    /* The kernel then kills the machine. */
    if (word == WORD_EXIT)
        _exit((int)(value & 0xff));
    if (word == WORD_HELLO && !ferry->has_booted) {
        ferry->has_booted = true;
        send_order(ferry);
    }
}

/* The edge's sockets are in this sandbox, at the addresses that they have in the guest. */
static int dial(void *data, uint64_t place)
{
    const GArray *ports = ((const Ferry *)data)->order.ports;
    return place < ports->len ? loopback_connect(&g_array_index(ports, LoopbackPort, place)) : -1;
}

static bool read_console(Ferry *ferry)
{
    char bytes[4096];
    ssize_t len = read(ferry->console, bytes, sizeof bytes);
    GString *words = g_string_append_len(ferry->last_words, bytes, MAX(len, 0));
    g_string_erase(words, 0, (gssize)(words->len - MIN(words->len, LAST_WORDS_MAX)));
    return len > 0;
}

static bool take_signal(const Ferry *ferry, GError **error)
{
    struct signalfd_siginfo info;
    if (read(ferry->signals, &info, sizeof info) != sizeof info)
        return true;
    int number = (int)info.ssi_signo;
    if (number == SIGCHLD)
        return (info.ssi_code != CLD_EXITED && info.ssi_code != CLD_KILLED &&
                info.ssi_code != CLD_DUMPED) ||
               fail(error, "one of its programs has ended");
    /* The machine itself, since a guest could go on while the supervisor is not watching. */
    if (number == SIGTSTP || number == SIGCONT)
        kill(-1, number == SIGTSTP ? SIGSTOP : SIGCONT);
    if (number != SIGTSTP && number != SIGPIPE)
        link_tell(ferry->link, WORD_SIGNAL, (uint64_t)number, -1);
    return true;
}

/* Returns only if the machine fails. */
static bool carry(Ferry *ferry, GError **error)
{
    gint64 deadline_us = g_get_monotonic_time() + (gint64)BOOT_SECONDS_MAX * G_USEC_PER_SEC;
    for (;;) {
        struct pollfd events[] = {{ferry->signals, POLLIN}, {ferry->console, POLLIN}};
        if (!link_step(ferry->link, events, 2, ferry->has_booted ? -1 : 1000, error) ||
            (events[0].revents && !take_signal(ferry, error)))
            return false;
        if (events[1].revents)
            read_console(ferry);
        if (!ferry->has_booted && g_get_monotonic_time() > deadline_us)
            return fail(error, "it did not start in %d seconds", BOOT_SECONDS_MAX);
    }
}

static bool start(Ferry *ferry, GError **error)
{
    /* A file server keeps a descriptor for each file that the guest knows. */
    fd_raise_limit();
    int stream[2], console[2];
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, stream) < 0 ||
        pipe2(console, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot prepare for it");
    ferry->link = link_new(stream[0], LINK_HOST, (LinkOwner){hear, dial, ferry});
    ferry->console = console[0];
    AUTO_CLOSE int theirs = stream[1];
    /* Our copy of the console's other end stays open, so that it is never ready for nothing. */
    Machine machine = {&ferry->order, theirs, console[1]};
    if (!order_from_fd(ORDER_FD, &ferry->order, error) ||
        !(ferry->order.kind == ISOLATION_VM ? machine_start_vm : machine_start_gvisor)(&machine,
                                                                                       error))
        return false;
    /* A machine that is taken over has our uid. Nothing of the run's has started yet. */
    sigset_t all;
    sigfillset(&all);
    return (prctl(PR_SET_DUMPABLE, 0) == 0 && sigprocmask(SIG_SETMASK, &all, NULL) == 0 &&
            (ferry->signals = signalfd(-1, &all, SFD_CLOEXEC)) >= 0) ||
           fail_errno(error, "cannot watch it");
}

int main(int argc, char **argv)
{
    if (argc != 3 || getpid() != 1) {
        (void)fputs("postern-vm-host is started by postern, as process 1 of a sandbox\n", stderr);
        return EXIT_POSTERN_FAILED;
    }
    prctl(PR_SET_NAME, "postern-vm-host");
    Ferry ferry = {
        .channel = (int)strtol(argv[1], NULL, 10), .console = -1, .last_words = g_string_new(NULL)};
    GError *error = NULL;
    if (start(&ferry, &error))
        carry(&ferry, &error);
    for (int turn = 0; turn < 16; turn++)
        if (poll(&(struct pollfd){ferry.console, POLLIN}, 1, LAST_WORDS_WAIT_MS) < 1 ||
            !read_console(&ferry))
            break;
    const char *words = g_strstrip(ferry.last_words->str);
    GError *told = g_error_new(POSTERN_ERROR, 0, "%s failed: %s%s%s",
                               ferry.order.kind == ISOLATION_VM ? "the VM" : "gVisor",
                               error->message, *words ? "; its last words:\n" : "", words);
    channel_send_error(ferry.channel, told);
    _exit(128 + SIGKILL);
}
