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
} Asker;

struct Inlets {
    Link *link;
    GArray *sockets; /* of int, one for each port; and then `answers` */
    int questions;
    int answers;
    /* All queries share one lane, so each goes with its place here as its id. */
    Asker askers[QUERIES_MAX];
    uint16_t last;
};

Inlets *inlets_open(const GArray *ports, Link *link, GError **error)
{
    g_autofree Inlets *inlets = g_new(Inlets, 1);
    g_autoptr(GArray) sockets = g_array_new(FALSE, FALSE, sizeof(int));
    *inlets = (Inlets){.link = link, .questions = -1, .answers = -1};
    if (!loopback_up(error))
        return NULL;
    for (guint i = 0; i < ports->len; i++) {
        const LoopbackPort *port = &g_array_index(ports, LoopbackPort, i);
        int fd = -1, theirs = -1;
        if (!loopback_listen(port, &fd, error) ||
            (port->datagram && !channel_pair(&inlets->answers, &theirs, error)))
            return NULL;
        g_array_append_val(sockets, fd);
        if (port->datagram) {
            inlets->questions = fd;
            link_forward(link, i, theirs);
        }
    }
    g_array_append_val(sockets, inlets->answers);
    inlets->sockets = g_steal_pointer(&sockets);
    return g_steal_pointer(&inlets);
}

void inlets_wait(const Inlets *inlets, GArray *waits)
{
    for (guint i = 0; i < inlets->sockets->len; i++) {
        struct pollfd wait = {g_array_index(inlets->sockets, int, i), POLLIN};
        g_array_append_val(waits, wait);
    }
}

static void pass_question(Inlets *inlets)
{
    char query[QUERY_BYTES_MAX];
    Asker asker;
    ssize_t len = recvfrom(inlets->questions, query, sizeof query, 0,
                           (struct sockaddr *)&asker.from, &(socklen_t){sizeof asker.from});
    if (len < NS_HFIXEDSZ)
        return;
    inlets->last = (uint16_t)((inlets->last + 1) % QUERIES_MAX);
    memcpy(&asker.id, query, sizeof asker.id);
    memcpy(query, &inlets->last, sizeof inlets->last);
    inlets->askers[inlets->last] = asker;
    send(inlets->answers, query, (size_t)len, MSG_DONTWAIT);
}

/* False once the edge has gone. */
static bool pass_answer(const Inlets *inlets)
{
    char answer[QUERY_BYTES_MAX];
    uint16_t place = 0;
    ssize_t len = recv(inlets->answers, answer, sizeof answer, 0);
    if (len < NS_HFIXEDSZ)
        return false;
    memcpy(&place, answer, sizeof place);
    const Asker *asker = &inlets->askers[place % QUERIES_MAX];
    memcpy(answer, &asker->id, sizeof asker->id);
    sendto(inlets->questions, answer, (size_t)len, 0, (const struct sockaddr *)&asker->from,
           sizeof asker->from);
    return true;
}

void inlets_serve(Inlets *inlets, const struct pollfd *events)
{
    for (guint i = 0; i < inlets->sockets->len; i++) {
        int *fd = &g_array_index(inlets->sockets, int, i), connection = -1;
        if (!events[i].revents)
            continue;
        if (*fd == inlets->questions)
            pass_question(inlets);
        else if (*fd == inlets->answers)
            *fd = pass_answer(inlets) ? *fd : -1;
        else if ((connection = accept4(*fd, NULL, NULL, SOCK_CLOEXEC)) >= 0)
            link_forward(inlets->link, i, connection);
    }
}
