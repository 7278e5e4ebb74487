#include "../base/rows.h"
#include "policy/egress/egress.h"

/* Where the edge connects for a gateway's requests. */
typedef struct {
    const char *name;
    const char *url;
    const char *proxy; /* a variable, or NULL */
    const char *inside;
    const char *node;
    uint16_t port;
} Row;

#define PROXY "all_proxy=proxy.test:3128"

static const Row rows[] = {
    {"name", "https://llm.test/a/", NULL, "https://llm.test/a", "llm.test", 443},
    {"name-by-proxy", "https://llm.test:8443", PROXY, "https://llm.test:8443", "proxy.test", 3128},
    {"plain", "http://llm.test", NULL, "https://http-80.llm.test.postern.invalid", "llm.test", 80},
    {"plain-by-proxy", "http://llm.test", "http_proxy=proxy.test:3128",
     "https://http-80.llm.test.postern.invalid", "proxy.test", 3128},
    {"loopback-past-proxy", "http://localhost:4000/v1", PROXY,
     "https://http-4000.localhost.postern.invalid/v1", "localhost", 4000},
    {"address-past-proxy", "https://10.0.0.5", PROXY, "https://https-443.10.0.0.5.postern.invalid",
     "10.0.0.5", 443},
    {"ipv6", "https://[fd00::5]:8443", NULL, "https://https-8443.fd00xx5.postern.invalid",
     "fd00::5", 8443},
};

static void check(const void *data)
{
    const Row *row = data;
    g_autoptr(Egress) made = egress_new();
    g_autoptr(GPtrArray) logins = secret_list_new();
    g_assert_true(egress_add_gateway(made, row->url, (char *[]){NULL}, "test", NULL));
    g_assert_true(egress_use_proxies(made, (char *[]){(char *)row->proxy, NULL}, logins, NULL));
    g_autoptr(json_t) sent = egress_to_json(made);
    g_autoptr(Egress) egress = egress_from_json(sent, NULL);

    const BaseUrl *url = &egress_gateway(egress, 0)->url;
    g_autofree char *inside = base_url_print_inside(url);
    g_assert_cmpstr(inside, ==, row->inside);
    g_assert_false(egress_has_host(egress, &url->inside.host));
    EgressNextHop hop = egress_next_hop(egress, SCHEME_TLS, &url->inside.host, url->inside.port);
    g_assert_cmpstr(hop.node, ==, row->node);
    g_assert_cmpuint(hop.port, ==, row->port);
    g_assert_true(hop.named_by_operator);
    /* Another port of the host must still have a public address. */
    if (!row->proxy)
        g_assert_false(egress_next_hop(egress, SCHEME_TLS, &url->inside.host, 1).named_by_operator);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_ROWS("/gateway", rows, check);
    return g_test_run();
}
