#include "sandbox/late_port.h"

#include "base/channel.h"
#include "base/fd.h"
#include "base/spawn.h"
#include "sandbox/init/socket_service.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* Sends the socket, or else an errno value. Root owns the network namespace; anyone else gains that
 * right in the sandbox's user namespace. */
G_GNUC_NORETURN static void listen_inside(pid_t init, const LoopbackPort *port, int channel)
{
    int process = (int)syscall(SYS_pidfd_open, init, 0), fd = -1;
    if (process >= 0 && prctl(PR_SET_DUMPABLE, 0) == 0 &&
        (setns(process, CLONE_NEWNET) == 0 || setns(process, CLONE_NEWUSER | CLONE_NEWNET) == 0))
        loopback_listen(port, &fd, NULL);
    _exit(!socket_service_send(channel, (char)errno, fd));
}

int late_port_listen(pid_t init, const LoopbackPort *port, GError **error)
{
    AUTO_CLOSE int ours = -1, theirs = -1;
    if (!channel_pair(&ours, &theirs, error))
        return -1;
    pid_t child = fork();
    if (child == 0)
        listen_inside(init, port, theirs);
    char cause = child < 0 ? (char)errno : EIO;
    int fd = -1;
    if (child > 0 && spawn_wait(child) == 0)
        socket_service_receive(ours, &cause, &fd);
    if (fd < 0 && cause == EADDRINUSE)
        error_set(error,
                  "a program in the sandbox listens on port %u at every address, so the edge "
                  "cannot; stop that program or bind it to 127.0.0.1, and try again",
                  port->port);
    else if (fd < 0)
        error_set(error, "cannot open port %u in the sandbox: %s", port->port,
                  g_strerror((guchar)cause));
    return fd;
}
