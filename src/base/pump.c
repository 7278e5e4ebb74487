#include "base/pump.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

enum {
    BUFFER_BYTES = 32 * 1024,
    LOOK_MS = 1000,
};

/* 1 if it moved any, 0 if it must wait, and -1 at the end. */
static int move(PumpEnd *from, const PumpEnd *to, char *buffer)
{
    ssize_t len;
    if (from->waiting.len == 0) {
        len = from->receive ? from->receive(from->data, buffer, BUFFER_BYTES)
                            : recv(from->fd, buffer, BUFFER_BYTES, MSG_DONTWAIT);
        from->waiting = (Span){buffer, (size_t)MAX(len, 0)};
    } else {
        len = to->send ? to->send(to->data, from->waiting.data, from->waiting.len)
                       : send(to->fd, from->waiting.data, from->waiting.len,
                              MSG_DONTWAIT | MSG_NOSIGNAL);
        from->waiting = span_skip(from->waiting, (size_t)MAX(len, 0));
    }
    return len > 0 ? 1 : len < 0 && errno == EAGAIN ? 0 : -1;
}

/* One that is not being read is left out, or its hang-up would end each wait. */
static struct pollfd wanted(const PumpEnd *end, const PumpEnd *peer)
{
    short events = (short)((end->waiting.len ? 0 : POLLIN) | (peer->waiting.len ? POLLOUT : 0));
    return (struct pollfd){events ? end->fd : -1, events};
}

void pump_run(PumpEnd one, PumpEnd other, const Meanwhile *meanwhile)
{
    g_autofree char *buffers = g_malloc(2L * BUFFER_BYTES);
    for (gint64 asked_us = g_get_monotonic_time();;) {
        int there = move(&one, &other, buffers), back = move(&other, &one, buffers + BUFFER_BYTES);
        if (there < 0 || back < 0)
            return;
        if (!there && !back)
            poll((struct pollfd[]){wanted(&one, &other), wanted(&other, &one)}, 2, LOOK_MS);
        if (g_get_monotonic_time() - asked_us < LOOK_MS * 1000L)
            continue;
        if (!meanwhile_run(meanwhile))
            return;
        asked_us = g_get_monotonic_time();
    }
}
