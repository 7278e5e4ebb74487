#include "base/channel.h"

#include "base/fd.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
    MEANWHILE_MS = 20
};

/* A domain of its own, since a peer chooses the code of an error in Postern's. */
#define CHANNEL_CLOSED (g_quark_from_static_string("postern-channel-closed"))

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} Control;

bool channel_pair(int *ours, int *theirs, GError **error)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return fail_errno(error, "cannot make a socket pair");
    *ours = pair[0];
    *theirs = pair[1];
    return true;
}

ssize_t channel_write(int channel, Span bytes, int fd)
{
    struct msghdr packet = {.msg_iov = &(struct iovec){(char *)bytes.data, bytes.len},
                            .msg_iovlen = 1};
    Control control = {.bytes = {0}};
    if (fd >= 0) {
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        control.header.cmsg_len = CMSG_LEN(sizeof fd);
        memcpy(control.bytes + CMSG_LEN(0), &fd, sizeof fd);
        packet.msg_control = &control;
        packet.msg_controllen = sizeof control;
    }
    return TEMP_FAILURE_RETRY(sendmsg(channel, &packet, MSG_NOSIGNAL));
}

ssize_t channel_read(int channel, void *bytes, size_t room, int *fd)
{
    Control control = {.bytes = {0}};
    /* The exact length leaves no room for a second descriptor. */
    struct msghdr packet = {.msg_iov = &(struct iovec){bytes, room},
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = CMSG_LEN(sizeof(int))};
    /* A peer that closed with unread input causes one ECONNRESET, ahead of its last packets. */
    ssize_t len;
    do
        len = recvmsg(channel, &packet, MSG_CMSG_CLOEXEC);
    while (len < 0 && (errno == EINTR || errno == ECONNRESET));
    *fd = -1;
    if (len >= 0 && packet.msg_controllen >= CMSG_LEN(sizeof *fd) &&
        control.header.cmsg_type == SCM_RIGHTS)
        memcpy(fd, control.bytes + CMSG_LEN(0), sizeof *fd);
    if (len > 0 && packet.msg_flags & (MSG_TRUNC | MSG_CTRUNC)) {
        errno = EMSGSIZE;
        len = -1;
    }
    if (len <= 0)
        close_fd(fd);
    return len;
}

bool channel_send(int channel, json_t *message, int fd, GError **error)
{
    g_autofree char *text = json_print(message, false);
    json_decref(message);
    Span body = span_of(text);
    if (body.len == 0 || body.len > CHANNEL_MESSAGE_MAX)
        return fail(error,
                    "a message between Postern's processes is empty or over %d bytes; if no "
                    "setting of yours is that long, this is a fault in Postern",
                    CHANNEL_MESSAGE_MAX);
    return channel_write(channel, body, fd) >= 0 || fail_errno(error, "cannot send a message");
}

void channel_send_error(int channel, const GError *cause)
{
    g_autofree char *text = g_strndup(cause->message, CHANNEL_MESSAGE_MAX / 8);
    json_t *message = json_pack("{s:s, s:o, s:i}", "type", "error", "message", json_text(text),
                                "code", cause->domain == POSTERN_ERROR ? cause->code : 0);
    channel_send(channel, message, -1, NULL);
}

static json_t *parse_message(Span text, GError **error)
{
    g_autoptr(json_t) message = json_parse(text, error);
    const char *type = NULL;
    const char *cause = "unknown error";
    int code = 0;
    if (!message || !json_take(message, error, "{s:s, s?s, s?i}", "type", &type, "message", &cause,
                               "code", &code))
        return NULL;
    if (g_str_equal(type, "error")) {
        g_set_error_literal(error, POSTERN_ERROR, code, cause);
        return NULL;
    }
    return g_steal_pointer(&message);
}

json_t *channel_receive(int channel, int *fd, GError **error)
{
    char text[CHANNEL_MESSAGE_MAX];
    AUTO_CLOSE int passed = -1;
    if (fd)
        *fd = -1;
    ssize_t len = channel_read(channel, text, sizeof text, &passed);
    if (len == 0)
        g_set_error_literal(error, CHANNEL_CLOSED, 0,
                            "the other process ended without sending a message");
    else if (len < 0 && errno == EMSGSIZE)
        error_set_internal(error,
                           "a message between Postern's processes is over the limit of %d bytes "
                           "and one descriptor",
                           CHANNEL_MESSAGE_MAX);
    else if (len < 0)
        error_set_errno(error, "cannot receive a message");
    if (len <= 0)
        return NULL;
    json_t *message = parse_message((Span){text, (size_t)len}, error);
    if (message && fd)
        *fd = take_fd(&passed);
    return message;
}

bool channel_error_is_close(const GError *error)
{
    return error->domain == CHANNEL_CLOSED;
}

bool channel_message_is(const json_t *message, const char *type)
{
    return g_strcmp0(json_get_string(message, "type"), type) == 0;
}

/* By way of a descriptor, since a socket's address has room for only a short path. */
int channel_open_socket(const char *dir, const char *name, bool listens, GError **error)
{
    AUTO_CLOSE int dir_fd = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int fd =
        socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | (listens ? SOCK_NONBLOCK : 0), 0);
    struct sockaddr_un address = {AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", dir_fd, name);
    const struct sockaddr *place = (const struct sockaddr *)&address;
    if (dir_fd >= 0 && fd >= 0 &&
        (listens ? bind(fd, place, sizeof address) == 0 && listen(fd, SOMAXCONN) == 0
                 : connect(fd, place, sizeof address) == 0))
        return take_fd(&fd);
    error_set_errno(error, "cannot open the socket in %s", dir);
    return -1;
}

json_t *channel_ask(const char *dir, const char *name, json_t *message, const Meanwhile *meanwhile,
                    GError **error)
{
    g_autoptr(json_t) owned = message;
    AUTO_CLOSE int fd = channel_open_socket(dir, name, false, error);
    if (fd < 0 || !channel_send(fd, g_steal_pointer(&owned), -1, error))
        return NULL;
    while (meanwhile && poll(&(struct pollfd){fd, POLLIN}, 1, MEANWHILE_MS) < 1) {
        if (!meanwhile_run(meanwhile)) {
            error_set(error, "the wait for an answer was interrupted");
            return NULL;
        }
    }
    return channel_receive(fd, NULL, error);
}
