#include "isolation/guest/edge_ports.h"

#include "base/channel.h"
#include "base/fd.h"

#include <arpa/nameser.h>
#include <netinet/in.h>

enum {
    QUERIES_MAX = 1024, /* that await an answer; a further one takes the place of the oldest */
    QUERY_BYTES_MAX = 4096,
};

typedef struct {
    struct sockaddr_in from;
    uint16_t id;
} Query;

struct EdgePorts {
    Link *link;
    GArray *sockets; /* of int, one for each port; and then `answers` */
    int questions;
    int answers;
    /* All queries share one stream of the link, so their DNS ids could clash. Each is sent with its
     * index in this array as its id, and the answer gets the original id back. */
    Query queries[QUERIES_MAX];
    uint16_t last;
};

EdgePorts *edge_ports_open(const GArray *ports, Link *link, GError **error)
{
    g_autofree EdgePorts *edge_ports = g_new(EdgePorts, 1);
    g_autoptr(GArray) sockets = g_array_new(FALSE, FALSE, sizeof(int));
    *edge_ports = (EdgePorts){.link = link, .questions = -1, .answers = -1};
    if (!loopback_up(error))
        return NULL;
    for (guint i = 0; i < ports->len; i++) {
        const LoopbackPort *port = &g_array_index(ports, LoopbackPort, i);
        int fd = -1, theirs = -1;
        if (!loopback_listen(port, &fd, error) ||
            (port->datagram && !channel_pair(&edge_ports->answers, &theirs, error)))
            return NULL;
        g_array_append_val(sockets, fd);
        if (port->datagram) {
            edge_ports->questions = fd;
            link_forward(link, i, theirs);
        }
    }
    g_array_append_val(sockets, edge_ports->answers);
    edge_ports->sockets = g_steal_pointer(&sockets);
    return g_steal_pointer(&edge_ports);
}

void edge_ports_wait(const EdgePorts *edge_ports, GArray *waits)
{
    for (guint i = 0; i < edge_ports->sockets->len; i++) {
        struct pollfd wait = {g_array_index(edge_ports->sockets, int, i), POLLIN};
        g_array_append_val(waits, wait);
    }
}

static void pass_question(EdgePorts *edge_ports)
{
    char query[QUERY_BYTES_MAX];
    Query asked;
    ssize_t len = recvfrom(edge_ports->questions, query, sizeof query, 0,
                           (struct sockaddr *)&asked.from, &(socklen_t){sizeof asked.from});
    if (len < NS_HFIXEDSZ)
        return;
    edge_ports->last = (uint16_t)((edge_ports->last + 1) % QUERIES_MAX);
    memcpy(&asked.id, query, sizeof asked.id);
    memcpy(query, &edge_ports->last, sizeof edge_ports->last);
    edge_ports->queries[edge_ports->last] = asked;
    send(edge_ports->answers, query, (size_t)len, MSG_DONTWAIT);
}

/* False once the edge has gone. */
static bool pass_answer(const EdgePorts *edge_ports)
{
    char answer[QUERY_BYTES_MAX];
    uint16_t place = 0;
    ssize_t len = recv(edge_ports->answers, answer, sizeof answer, 0);
    if (len < NS_HFIXEDSZ)
        return false;
    memcpy(&place, answer, sizeof place);
    const Query *asked = &edge_ports->queries[place % QUERIES_MAX];
    memcpy(answer, &asked->id, sizeof asked->id);
    sendto(edge_ports->questions, answer, (size_t)len, 0, (const struct sockaddr *)&asked->from,
           sizeof asked->from);
    return true;
}

void edge_ports_serve(EdgePorts *edge_ports, const struct pollfd *events)
{
    for (guint i = 0; i < edge_ports->sockets->len; i++) {
        int *fd = &g_array_index(edge_ports->sockets, int, i), connection = -1;
        if (!events[i].revents)
            continue;
        if (*fd == edge_ports->questions)
            pass_question(edge_ports);
        else if (*fd == edge_ports->answers)
            *fd = pass_answer(edge_ports) ? *fd : -1;
        else if ((connection = accept4(*fd, NULL, NULL, SOCK_CLOEXEC)) >= 0)
            link_forward(edge_ports->link, i, connection);
    }
}
