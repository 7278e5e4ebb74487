#include "base/channel.h"
#include "base/fd.h"
#include "isolation/link/link.h"
#include "isolation/link/stream.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>

/* Both ends in one process. `heard` is the last descriptor that the guest was told of. */
typedef struct {
    Link *host;
    Link *guest;
    int heard;
} Pair;

static void on_message(void *data, uint32_t type G_GNUC_UNUSED, uint64_t value G_GNUC_UNUSED,
                       int fd)
{
    ((Pair *)data)->heard = fd;
}

static void set_up(Pair *pair, const void *data G_GNUC_UNUSED)
{
    int ends[2];
    g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    *pair = (Pair){link_new(ends[0], LINK_HOST, (LinkOwner){on_message, NULL, pair}),
                   link_new(ends[1], LINK_GUEST, (LinkOwner){on_message, NULL, pair}), -1};
}

static void tear_down(Pair *pair, const void *data G_GNUC_UNUSED)
{
    link_free(pair->host);
    link_free(pair->guest);
}

static void settle(const Pair *pair)
{
    for (int step = 0; step < 12; step++)
        g_assert_true(link_step(pair->host, NULL, 0, 0, NULL) &&
                      link_step(pair->guest, NULL, 0, 0, NULL));
}

/* A connection that crosses the link: ends[0] is on the host. */
static void cross(Pair *pair, int type, int ends[2])
{
    g_assert_no_errno(socketpair(AF_UNIX, type | SOCK_NONBLOCK, 0, ends));
    link_send(pair->host, 0, 0, ends[1]);
    settle(pair);
    ends[1] = pair->heard;
    g_assert_no_errno(fcntl(ends[1], F_SETFL, O_NONBLOCK));
}

static size_t fill(const Pair *pair, int fd)
{
    static const char block[4096];
    size_t total = 0;
    for (size_t before = 1; before != total; settle(pair)) {
        before = total;
        for (ssize_t len; (len = write(fd, block, sizeof block)) > 0;)
            total += (size_t)len;
    }
    return total;
}

static void test_stream(Pair *pair, const void *data G_GNUC_UNUSED)
{
    static guchar bytes[100000];
    int stalled[2], ends[2];
    cross(pair, SOCK_STREAM, stalled);
    cross(pair, SOCK_STREAM, ends);
    g_assert_cmpuint(fill(pair, stalled[0]), <, (size_t)8 * STREAM_WINDOW);

    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    size_t sent = 0, got = 0;
    for (ssize_t len = -1; len != 0; settle(pair)) {
        size_t size = (size_t)g_rand_int_range(random, 1, sizeof bytes);
        for (size_t i = 0; i < size; i++)
            bytes[i] = (guchar)((sent + i) % 251);
        len = write(ends[0], bytes, size);
        sent += (size_t)MAX(len, 0);
        if (sent > 3000000)
            shutdown(ends[0], SHUT_WR);
        len = read(ends[1], bytes, (size_t)g_rand_int_range(random, 1, sizeof bytes));
        for (ssize_t i = 0; i < len; i++)
            g_assert_cmpuint(bytes[i], ==, got++ % 251);
    }
    g_assert_cmpuint(got, ==, sent);

    g_assert_cmpint(write(ends[1], "back", 4), ==, 4);
    settle(pair);
    g_assert_cmpint(read(ends[0], bytes, sizeof bytes), ==, 4);
}

static void test_end_follows_output(Pair *pair, const void *data G_GNUC_UNUSED)
{
    static char bytes[STREAM_READ_MAX];
    int session[2], output[2], far = -1;
    cross(pair, SOCK_SEQPACKET, session);
    g_assert_no_errno(pipe2(output, O_NONBLOCK));
    g_assert_cmpint(channel_write(session[0], span_of("s"), output[1]), ==, 1);
    settle(pair);
    g_assert_cmpint(channel_read(session[1], bytes, 1, &far), ==, 1);
    g_assert_no_errno(fcntl(far, F_SETFL, O_NONBLOCK));

    size_t left = fill(pair, far);
    g_assert_cmpint(write(session[1], "e", 1), ==, 1);
    settle(pair);
    g_assert_cmpint(read(session[0], bytes, 1), ==, -1);
    ssize_t len = 0;
    for (; read(session[0], bytes, 1) != 1; settle(pair))
        left -= (len = read(output[0], bytes, 4096)) > 0 ? (size_t)len : 0;
    while ((len = read(output[0], bytes, sizeof bytes)) > 0)
        left -= (size_t)len;
    g_assert_cmpuint(left, ==, 0);

    close(output[0]);
    settle(pair);
    g_assert_true(write(far, "x", 1) < 0 && errno == EPIPE);
}

static void test_no_file_from_guest(Pair *pair, const void *data G_GNUC_UNUSED)
{
    link_send(pair->host, 0, 0, fd_from_bytes(span_of("words"), NULL));
    settle(pair);
    g_autoptr(GString) copy = fd_read_all(pair->heard, 100, NULL);
    g_assert_cmpstr(copy->str, ==, "words");

    link_send(pair->guest, 0, 0, fd_from_bytes(span_of("words"), NULL));
    g_assert_true(link_step(pair->guest, NULL, 0, 0, NULL));
    g_autoptr(GError) error = NULL;
    g_assert_false(link_step(pair->host, NULL, 0, 0, &error));
    g_assert_nonnull(strstr(error->message, "was not valid"));
}

int main(int argc, char **argv)
{
    (void)signal(SIGPIPE, SIG_IGN);
    g_test_init(&argc, &argv, NULL);
    g_test_add("/link/stream-passes-beside-a-stalled-one", Pair, NULL, set_up, test_stream,
               tear_down);
    g_test_add("/link/end-follows-output", Pair, NULL, set_up, test_end_follows_output, tear_down);
    g_test_add("/link/no-file-from-guest", Pair, NULL, set_up, test_no_file_from_guest, tear_down);
    return g_test_run();
}
