#include "edge/front/listeners.h"

#include "base/fd.h"
#include "edge/back/inner_sockets.h"
#include "edge/front/dns_server.h"
#include "edge/front/inbound.h"
#include "edge/front/tunnel.h"
#include "policy/egress/ports.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

enum {
    QUERY_BYTES_MAX = 1500,
    RETRY_US = 100 * 1000,
};

struct Listeners {
    Proxy *proxy;
    GArray *expected;     /* of PlannedPort */
    GPtrArray *acceptors; /* of struct event */
    struct event *retry;
    unsigned connections;
    bool paused;
};

typedef struct {
    Listeners *all;
    PlannedPort place;
} Listener;

static void set_paused(Listeners *listeners, bool paused)
{
    if (listeners->paused == paused)
        return;
    listeners->paused = paused;
    for (guint i = 0; i < listeners->acceptors->len; i++) {
        if (paused)
            event_del(listeners->acceptors->pdata[i]);
        else
            event_add(listeners->acceptors->pdata[i], NULL);
    }
}

static void on_retry(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Listeners *listeners = data;
    set_paused(listeners, listeners->connections >= CONNECTIONS_MAX);
}

static void on_connection_closed(void *data)
{
    Listeners *listeners = data;
    listeners->connections--;
    set_paused(listeners, false);
}

static void on_connection(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data)
{
    const Listener *listener = data;
    Listeners *all = listener->all;
    int accepted = accept4(fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (accepted < 0) {
        /* Out of descriptors or memory, the listener stays readable, and the loop would spin. */
        if (errno != EAGAIN && errno != ECONNABORTED) {
            set_paused(all, true);
            evtimer_add(all->retry, &(struct timeval){.tv_usec = RETRY_US});
        }
        return;
    }
    Wire *wire = wire_new(all->proxy->base, accepted);
    wire_on_free(wire, on_connection_closed, all);
    set_paused(all, ++all->connections >= CONNECTIONS_MAX);
    const Tunnel *tunnel = listener->place.tunnel;
    if (listener->place.service == SERVE_DNS)
        dns_server_serve(all->proxy, wire);
    else if (tunnel)
        tunnel_serve(all->proxy, wire, tunnel, &tunnel->target.host);
    else
        inbound_serve(all->proxy, wire, listener->place.port);
}

static void on_datagram(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data)
{
    const Listener *listener = data;
    char query[QUERY_BYTES_MAX];
    char reply[DNS_REPLY_BYTES_MAX];
    struct sockaddr_in from;
    socklen_t from_len = sizeof from;
    ssize_t len = recvfrom(fd, query, sizeof query, 0, (struct sockaddr *)&from, &from_len);
    if (len < 0)
        return;
    size_t reply_len = dns_server_answer(listener->all->proxy, (Span){query, (size_t)len}, reply);
    if (reply_len > 0)
        sendto(fd, reply, reply_len, 0, (struct sockaddr *)&from, from_len);
}

Listeners *listeners_new(Proxy *proxy)
{
    Listeners *listeners = g_new(Listeners, 1);
    *listeners = (Listeners){.proxy = proxy,
                             .expected = ports_plan(proxy->egress),
                             .acceptors = g_ptr_array_new(),
                             .retry = evtimer_new(proxy->base, on_retry, listeners)};
    return listeners;
}

void listeners_plan_again(Listeners *listeners)
{
    g_array_unref(listeners->expected);
    listeners->expected = ports_plan(listeners->proxy->egress);
}

bool listeners_add(Listeners *listeners, unsigned index, int fd, GError **error)
{
    AUTO_CLOSE int owned = fd;
    if (index >= listeners->expected->len)
        return fail_internal(error, "the edge was given socket number %u, which it does not expect",
                             index);
    PlannedPort place = g_array_index(listeners->expected, PlannedPort, index);
    if (place.service == SERVE_INNER_SOCKETS) {
        listeners->proxy->inner_sockets =
            inner_sockets_new(listeners->proxy->base, take_fd(&owned));
        return true;
    }
    /* Accepted sockets inherit the option. */
    if (fcntl(fd, F_SETFL, O_NONBLOCK) < 0 ||
        (!place.datagram && setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) < 0))
        return fail_errno(error, "cannot use the socket for port %u", place.port);

    Listener *listener = g_new(Listener, 1);
    *listener = (Listener){listeners, place};
    struct event *event = event_new(listeners->proxy->base, take_fd(&owned), EV_READ | EV_PERSIST,
                                    place.datagram ? on_datagram : on_connection, listener);
    if (!place.datagram)
        g_ptr_array_add(listeners->acceptors, event);
    return (listeners->paused && !place.datagram) || event_add(event, NULL) == 0 ||
           fail(error, "the network proxy cannot accept connections on port %u", place.port);
}
