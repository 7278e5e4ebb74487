#include "isolation/link/link.h"
#include "base/fd.h"
#include "fuzz.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>

/* Whatever a guest sends, the host is handed nothing but pipes and sockets, and leaks none. */
static void on_message(void *data G_GNUC_UNUSED, uint32_t type G_GNUC_UNUSED,
                       uint64_t value G_GNUC_UNUSED, int fd)
{
    struct stat info;
    g_assert_true(fd < 0 ||
                  (fstat(fd, &info) == 0 && (S_ISFIFO(info.st_mode) || S_ISSOCK(info.st_mode))));
    close_fd(&fd);
}

/* The fuzzer has some of its own. */
static unsigned count_open(void)
{
    unsigned count = 0;
    for (int fd = 0; fd < 32; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

void fuzz_one(Span input)
{
    (void)signal(SIGPIPE, SIG_IGN);
    unsigned before = count_open();
    int stream[2], session[2];
    g_assert_true(socketpair(AF_UNIX, SOCK_STREAM, 0, stream) == 0 &&
                  socketpair(AF_UNIX, SOCK_SEQPACKET, 0, session) == 0);
    Link *link = link_new(stream[0], LINK_HOST, (LinkOwner){on_message});
    link_send(link, 0, 0, session[0]);
    g_assert_true(send(stream[1], input.data, input.len, MSG_DONTWAIT) >= 0);
    for (int step = 0; step < 3 && link_step(link, NULL, 0, 0, NULL); step++)
        continue;
    link_free(link);
    close(stream[1]);
    close(session[1]);
    g_assert_cmpuint(count_open(), ==, before);
}
