#include "policy/egress/ports.h"

#include <netinet/in.h>

#define DNS_IP UINT32_C(0xc6120001)
#define WEB_IP UINT32_C(0xc6120002)
#define FIRST_TCP_IP UINT32_C(0xc6120101)

enum {
    PORT_DNS = 53
};

/* A raw TCP connection does not name its host, so each such host gets an address of its own. */
uint32_t ports_address_of(const Egress *egress, const Host *host)
{
    const Tunnel *tunnel;
    for (unsigned i = 0; (tunnel = egress_tunnel(egress, i)); i++)
        if (tunnel->kind == TUNNEL_TCP && host_equal(&tunnel->target.host, host))
            return FIRST_TCP_IP + i;
    return egress_has_host(egress, host) ? WEB_IP : 0;
}

bool ports_plan_has(const GArray *plan, const PlannedPort *port)
{
    for (guint i = 0; i < plan->len; i++) {
        const PlannedPort *other = &g_array_index(plan, PlannedPort, i);
        bool same_side = (other->tunnel && other->tunnel->kind == TUNNEL_PUBLISH) ==
                         (port->tunnel && port->tunnel->kind == TUNNEL_PUBLISH);
        if (same_side && other->address == port->address && other->port == port->port &&
            other->datagram == port->datagram)
            return true;
    }
    return false;
}

static void add(GArray *plan, PlannedPort port)
{
    if (!ports_plan_has(plan, &port))
        g_array_append_val(plan, port);
}

static void add_web_port(GArray *plan, const Egress *egress, uint16_t port)
{
    add(plan, (PlannedPort){SERVE_WEB, WEB_IP, port});
    /* A host with an address of its own may have other rules too. */
    const Tunnel *tunnel;
    for (unsigned i = 0; (tunnel = egress_tunnel(egress, i)); i++)
        if (tunnel->kind == TUNNEL_TCP)
            add(plan,
                (PlannedPort){SERVE_WEB, ports_address_of(egress, &tunnel->target.host), port});
}

static void add_tunnel(GArray *plan, const Egress *egress, const Tunnel *tunnel)
{
    if (tunnel->kind == TUNNEL_TCP) {
        add(plan, (PlannedPort){SERVE_TUNNEL, ports_address_of(egress, &tunnel->target.host),
                                tunnel->target.port, .tunnel = tunnel});
    } else if (tunnel->kind != TUNNEL_TLS) {
        if (tunnel->kind == TUNNEL_PUBLISH)
            add(plan, (PlannedPort){SERVE_INNER_SOCKETS});
        /* To many programs, "localhost" is ::1. */
        add(plan,
            (PlannedPort){SERVE_TUNNEL, INADDR_LOOPBACK, tunnel->host_port, .tunnel = tunnel});
        add(plan, (PlannedPort){SERVE_TUNNEL, 0, tunnel->host_port, .tunnel = tunnel});
    }
}

GArray *ports_plan(const Egress *egress)
{
    GArray *plan = g_array_new(FALSE, FALSE, sizeof(PlannedPort));
    add(plan, (PlannedPort){SERVE_DNS, DNS_IP, PORT_DNS, true});
    add(plan, (PlannedPort){SERVE_DNS, DNS_IP, PORT_DNS, false});
    const Tunnel *tunnel;
    for (unsigned i = 0; (tunnel = egress_tunnel(egress, i)); i++)
        add_tunnel(plan, egress, tunnel);

    /* Always, so that `postern allow` needs no new socket for an ordinary host. */
    add_web_port(plan, egress, PORT_HTTPS);
    for (unsigned i = 0; egress_web_port(egress, i); i++)
        add_web_port(plan, egress, egress_web_port(egress, i));
    return plan;
}
