#include "policy/egress/ports.h"

enum {
    ROUNDS = 2000,
    GRANTS_MAX = 8,
};

/* A grant that clashes with an earlier one is refused, and is then left out. */
static void add_random_grant(Egress *egress, GRand *random, unsigned number)
{
    static const uint16_t ports[] = {443, 80, 9443, 8443, 22, 5432};
    uint16_t port = ports[g_rand_int_range(random, 0, G_N_ELEMENTS(ports))];
    g_autofree char *target = g_strdup_printf("host%u.test:%u", number, port);
    g_autofree char *bare_port = g_strdup_printf("%u", port);
    TunnelKind kind = (TunnelKind)g_rand_int_range(random, 0, TUNNEL_KINDS + 1);
    if (kind == TUNNEL_KINDS)
        egress_allow(egress, target, NULL, "test", NULL);
    else
        egress_add_tunnel(egress, kind, tunnel_is_remote(&(Tunnel){kind}) ? target : bare_port,
                          "test", NULL);
}

static char *print_plan(const Egress *egress)
{
    g_autoptr(GArray) plan = ports_plan(egress);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < plan->len; i++) {
        const PlannedPort *port = &g_array_index(plan, PlannedPort, i);
        g_autofree char *tunnel = port->tunnel ? tunnel_print(port->tunnel) : NULL;
        g_string_append_printf(text, "%d %x:%u %d %s; ", port->service, port->address, port->port,
                               port->datagram, tunnel ?: "");
    }
    return g_string_free(text, FALSE);
}

/* The supervisor hands each socket over by its place in the plan, and the edge has only the JSON.
 */
static void test_both_sides_agree(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned round = 0; round < ROUNDS; round++) {
        g_autoptr(Egress) supervisors = egress_new();
        for (unsigned i = 0; i <= round % GRANTS_MAX; i++)
            add_random_grant(supervisors, random, i);
        g_autoptr(json_t) json = egress_to_json(supervisors);
        g_autoptr(Egress) edges = egress_from_json(json, NULL);
        g_autofree char *opened = print_plan(supervisors), *served = print_plan(edges);
        g_assert_cmpstr(opened, ==, served);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ports/the supervisor and the edge plan the same sockets",
                    test_both_sides_agree);
    return g_test_run();
}
