#include "sandbox/terminal.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    PACKET_KEYS = 'k',
    PACKET_MODES = 'm',
    PACKET_SIZE = 's',
    KEYS_MAX = 4096,
};

/* How much of `body` was sent, or -1. */
static ssize_t send_packet(int terminal, char kind, const void *body, size_t len)
{
    struct iovec parts[] = {{&kind, 1}, {(void *)body, len}};
    struct msghdr packet = {.msg_iov = parts, .msg_iovlen = G_N_ELEMENTS(parts)};
    return sendmsg(terminal, &packet, MSG_NOSIGNAL) < 0 ? -1 : (ssize_t)len;
}

ssize_t terminal_type(int terminal, Span keys)
{
    ssize_t sent = send_packet(terminal, PACKET_KEYS, keys.data, MIN(keys.len, KEYS_MAX));
    return sent < 0 && errno == ENOTSOCK ? write(terminal, keys.data, keys.len) : sent;
}

void terminal_set_modes(int terminal, const struct termios *modes)
{
    if (tcsetattr(terminal, TCSANOW, modes) < 0)
        send_packet(terminal, PACKET_MODES, modes, sizeof *modes);
}

void terminal_set_size(int terminal, const struct winsize *size)
{
    if (ioctl(terminal, TIOCSWINSZ, size) < 0)
        send_packet(terminal, PACKET_SIZE, size, sizeof *size);
}

Span terminal_handle_packet(int master, Span packet)
{
    Span body = span_skip(packet, 1);
    struct termios modes;
    struct winsize size;
    if (packet.data[0] == PACKET_MODES && body.len == sizeof modes)
        tcsetattr(master, TCSANOW, memcpy(&modes, body.data, body.len));
    if (packet.data[0] == PACKET_SIZE && body.len == sizeof size)
        ioctl(master, TIOCSWINSZ, memcpy(&size, body.data, body.len));
    return packet.data[0] == PACKET_KEYS ? body : span_skip(body, body.len);
}
