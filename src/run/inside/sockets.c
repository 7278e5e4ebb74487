#include "run/inside/sockets.h"

#include "base/fd.h"
#include "policy/egress/ports.h"

static bool is_inside(const PlannedPort *port)
{
    return port->service != SERVE_INNER_SOCKETS &&
           !(port->tunnel && port->tunnel->kind == TUNNEL_PUBLISH);
}

/* An unconfined run has the host's network, so it needs the edge only for a port that is published
 * under another number. */
static bool is_needless_unconfined(const PlannedPort *port)
{
    return is_inside(port) || (port->tunnel && port->port == port->tunnel->target.port);
}

static LoopbackPort place_of(const PlannedPort *port)
{
    return (LoopbackPort){port->address, port->port, port->datagram};
}

GArray *sockets_inner_ports(const Egress *egress)
{
    g_autoptr(GArray) plan = ports_plan(egress);
    GArray *ports = g_array_new(FALSE, FALSE, sizeof(LoopbackPort));
    for (guint i = 0; i < plan->len; i++) {
        LoopbackPort place = place_of(&g_array_index(plan, PlannedPort, i));
        if (is_inside(&g_array_index(plan, PlannedPort, i)))
            g_array_append_val(ports, place);
    }
    return ports;
}

static bool publish(const PlannedPort *port, int *fd, GError **error)
{
    LoopbackPort place = place_of(port);
    g_autoptr(GError) cause = NULL;
    return loopback_listen(&place, fd, &cause) ||
           fail(error,
                "%s: cannot publish on port %u of this machine: %s\n"
                "to use another port: --publish HOST_PORT:%u",
                port->tunnel->origin, port->port, g_strerror(cause->code),
                port->tunnel->target.port);
}

bool sockets_connect(const Policy *policy, Sandbox *sandbox, Edge *edge, GError **error)
{
    g_autoptr(GArray) plan = ports_plan(policy->egress);
    size_t inner = 0;
    for (guint i = 0; i < plan->len; i++) {
        const PlannedPort *port = &g_array_index(plan, PlannedPort, i);
        if (isolation_is_unconfined(policy->isolation.kind) && is_needless_unconfined(port))
            continue;
        AUTO_CLOSE int fd = -1;
        if (is_inside(port))
            fd = sandbox_take_port(sandbox, inner++);
        else if (!(port->tunnel ? publish(port, &fd, error)
                                : sandbox_open_channel(sandbox, &fd, error)))
            return false;
        if (fd >= 0 && !edge_add_listener(edge, i, fd, error))
            return false;
    }
    return edge_wait_ready(edge, error);
}
