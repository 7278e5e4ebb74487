#include "edge/back/inner_sockets.h"

#include "sandbox/init/socket_service.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>

typedef struct {
    uint16_t port; /* in network order */
    InnerSocketDone done;
    void *owner;
} Request;

/* Only the first request in the queue has been sent to init, so the channel never fills. */
struct InnerSockets {
    int channel;
    struct event *answered;
    GQueue requests;
};

/* If init is gone, the channel is readable, and each request fails in its turn. */
static void send_first(InnerSockets *sockets)
{
    const Request *request = g_queue_peek_head(&sockets->requests);
    send(sockets->channel, &request->port, sizeof request->port, MSG_NOSIGNAL | MSG_DONTWAIT);
    event_add(sockets->answered, NULL);
}

static void on_answer(evutil_socket_t channel, short what G_GNUC_UNUSED, void *data)
{
    InnerSockets *sockets = data;
    int fd = -1;
    char cause = EPIPE;
    socket_service_receive(channel, &cause, &fd);
    fcntl(fd, F_SETFL, O_NONBLOCK);
    g_autofree Request *request = g_queue_pop_head(&sockets->requests);
    if (sockets->requests.length > 0)
        send_first(sockets);
    request->done(request->owner, fd, cause);
}

InnerSockets *inner_sockets_new(struct event_base *base, int channel)
{
    InnerSockets *sockets = g_new0(InnerSockets, 1);
    sockets->channel = channel;
    sockets->answered = event_new(base, channel, EV_READ, on_answer, sockets);
    return sockets;
}

void inner_sockets_ask(InnerSockets *sockets, uint16_t port, InnerSocketDone done, void *owner)
{
    Request *request = g_new(Request, 1);
    *request = (Request){htons(port), done, owner};
    g_queue_push_tail(&sockets->requests, request);
    if (sockets->requests.length == 1)
        send_first(sockets);
}
