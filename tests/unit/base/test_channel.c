#include "base/channel.h"
#include "base/fd.h"
#include "base/secret.h"
#include "rows.h"

#include <fcntl.h>
#include <sys/socket.h>

typedef struct {
    int ours;
    int theirs;
} Pair;

static void pair_close(Pair *pair)
{
    close_fd(&pair->ours);
    close_fd(&pair->theirs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pair, pair_close)

static Pair pair_open(void)
{
    Pair pair;
    g_assert_true(channel_pair(&pair.ours, &pair.theirs, NULL));
    return pair;
}

static int lowest_free_fd(void)
{
    AUTO_CLOSE int fd = dup(0);
    return fd;
}

typedef struct {
    const char *name;
    const char *text;
    size_t padded_to;
    size_t fd_count;
    const char *refusal;
} Packet;

#define HELLO "{\"type\":\"hello\"}"

static const Packet packets[] = {
    {"plain", HELLO},
    {"at-the-limit", HELLO, CHANNEL_MESSAGE_MAX},
    {"over-the-limit", HELLO, CHANNEL_MESSAGE_MAX + 1, 1, "over the limit"},
    {"one-descriptor", HELLO, 0, 1},
    {"two-descriptors", HELLO, 0, 2, "over the limit"},
    {"not-json", "hello", 0, 1, "invalid JSON"},
    {"not-an-object", "[]", 0, 0, "unexpected JSON"},
    {"no-type", "{}", 0, 0, "unexpected JSON"},
    {"type-twice", "{\"type\":\"a\",\"type\":\"b\"}", 0, 0, "duplicate"},
    {"error", "{\"type\":\"error\",\"message\":\"100%s\"}", 0, 1, "100%s"},
    {"error-posing-as-the-end", "{\"type\":\"error\",\"code\":32}", 0, 0, "unknown error"},
};

static void send_packet(int channel, const Packet *row)
{
    g_autofree char *text = g_strdup_printf("%-*s", (int)row->padded_to, row->text);
    struct iovec body = {text, strlen(text)};
    const int fds[2] = {0, 0};
    size_t size = row->fd_count * sizeof(int);
    g_autofree struct cmsghdr *control = g_malloc0(CMSG_SPACE(size));
    *control = (struct cmsghdr){CMSG_LEN(size), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(control), fds, size);
    struct msghdr packet = {.msg_iov = &body,
                            .msg_iovlen = 1,
                            .msg_control = control,
                            .msg_controllen = size ? CMSG_SPACE(size) : 0};
    g_assert_cmpint(sendmsg(channel, &packet, 0), >, 0);
}

static void check_packet(const void *data)
{
    const Packet *row = data;
    g_auto(Pair) pair = pair_open();
    int first_free = lowest_free_fd();
    send_packet(pair.theirs, row);

    g_autoptr(GError) error = NULL;
    int fd = -1;
    g_autoptr(json_t) message = channel_receive(pair.ours, &fd, &error);
    if (row->refusal) {
        g_assert_null(message);
        assert_says(error, row->refusal);
        g_assert_false(channel_error_is_close(error));
        g_assert_cmpint(fd, ==, -1);
    } else {
        g_assert_true(channel_message_is(message, "hello"));
        g_assert_cmpint(fcntl(fd, F_GETFD), ==, row->fd_count ? FD_CLOEXEC : -1);
        close_fd(&fd);
    }
    g_assert_cmpint(lowest_free_fd(), ==, first_free);
}

static void test_descriptor_arrives(void)
{
    g_auto(Pair) pair = pair_open();
    AUTO_CLOSE int sent = fd_from_bytes(span_of("cargo"), NULL);
    g_assert_true(channel_send(pair.theirs, json_pack("{s:s}", "type", "file"), sent, NULL));
    AUTO_CLOSE int got = -1;
    g_autoptr(json_t) message = channel_receive(pair.ours, &got, NULL);
    g_assert_true(channel_message_is(message, "file"));
    g_autoptr(GString) bytes = fd_read_all(got, 100, NULL);
    g_assert_cmpstr(bytes->str, ==, "cargo");
}

static void test_oversize_is_not_sent(void)
{
    g_auto(Pair) pair = pair_open();
    g_autofree char *type = g_strnfill(CHANNEL_MESSAGE_MAX, 'x');
    g_autoptr(GError) error = NULL;
    g_assert_false(channel_send(pair.theirs, json_pack("{s:s}", "type", type), -1, &error));
    assert_says(error, "16384 bytes");
}

/* The error is as long as can be once escaped, and the peer leaves with input unread. */
static void test_last_words_arrive(void)
{
    g_auto(Pair) pair = pair_open();
    g_assert_true(channel_send(pair.ours, json_pack("{s:s}", "type", "unread"), -1, NULL));
    g_autofree char *controls = g_strnfill(CHANNEL_MESSAGE_MAX, '\1');
    g_autoptr(GError) cause = g_error_new(POSTERN_ERROR, ENOSPC, "full \xff%s", controls);
    channel_send_error(pair.theirs, cause);
    close_fd(&pair.theirs);

    g_autoptr(GError) error = NULL;
    g_assert_null(channel_receive(pair.ours, NULL, &error));
    g_assert_error(error, POSTERN_ERROR, ENOSPC);
    assert_says(error, "full");
    g_clear_error(&error);
    g_assert_null(channel_receive(pair.ours, NULL, &error));
    g_assert_true(channel_error_is_close(error));
}

static void test_secrets_travel_once(void)
{
    g_autoptr(GPtrArray) sent = secret_list_new();
    g_ptr_array_add(sent, secret_new("FIRST", span_of("a=b\nc")));
    g_ptr_array_add(sent, secret_new("EMPTY", span_of("")));
    g_ptr_array_add(sent, secret_new("LAST", span_of("z")));
    AUTO_CLOSE int fd = secret_list_to_fd(sent, NULL);

    g_autoptr(GPtrArray) got = secret_list_from_fd(fd, NULL);
    g_assert_cmpuint(got->len, ==, 3);
    g_assert_cmpstr(secret_reveal(secret_list_find(got, "FIRST")).data, ==, "a=b\nc");
    g_assert_cmpuint(secret_reveal(secret_list_find(got, "EMPTY")).len, ==, 0);
    g_assert_cmpstr(secret_reveal(secret_list_find(got, "LAST")).data, ==, "z");
    g_assert_null(secret_list_find(got, "first"));
    g_assert_cmpint(lseek(fd, 0, SEEK_END), ==, 0);
}

static void test_no_secrets(void)
{
    AUTO_CLOSE int fd = secret_list_to_fd(NULL, NULL);
    g_autoptr(GPtrArray) got = secret_list_from_fd(fd, NULL);
    g_assert_cmpuint(got->len, ==, 0);
}

/* A NUL would end the value early, and turn the rest of it into a name. */
static void test_secret_with_nul(void)
{
    g_autoptr(GPtrArray) sent = secret_list_new();
    g_ptr_array_add(sent, secret_new("KEY", (Span){"a\0b", 3}));
    g_autoptr(GError) error = NULL;
    g_assert_cmpint(secret_list_to_fd(sent, &error), ==, -1);
    assert_says(error, "KEY holds a NUL");
}

static void test_secret_list_too_large(void)
{
    AUTO_CLOSE int fd = fd_from_bytes(span_of(""), NULL);
    g_assert_no_errno(ftruncate(fd, 1 << 30));
    g_autoptr(GError) error = NULL;
    g_assert_null(secret_list_from_fd(fd, &error));
    assert_says(error, "over its limit");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_ROWS("/channel/receive", packets, check_packet);
    g_test_add_func("/channel/descriptor", test_descriptor_arrives);
    g_test_add_func("/channel/oversize", test_oversize_is_not_sent);
    g_test_add_func("/channel/last-words", test_last_words_arrive);
    g_test_add_func("/secret-list/once", test_secrets_travel_once);
    g_test_add_func("/secret-list/none", test_no_secrets);
    g_test_add_func("/secret-list/nul", test_secret_with_nul);
    g_test_add_func("/secret-list/too-large", test_secret_list_too_large);
    return g_test_run();
}
