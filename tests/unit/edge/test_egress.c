#include "http/target.h"
#include "policy/egress/address.h"
#include "policy/egress/egress.h"
#include "policy/egress/route.h"

static void test_host_patterns(void)
{
    static const struct {
        const char *text, *canonical, *message;
    } rows[] = {
        {"Example.COM.", "example.com"},
        {" example.com:443\r\n", "example.com"},
        {"HTTPS://example.com/", "example.com"},
        {"http://example.com", "example.com:80"},
        {"*.example.com:8443", "*.example.com:8443"},
        {"1e100.net", "1e100.net"},
        {"https://example.com/v1", NULL, "for the whole host, give example.com"},
        {"https://me:word@example.com", NULL, "user or a password"},
        {"ssh://example.com", NULL, "only http"},
        {"10.0.0.1", NULL, "is an address"},
        {"0x7f.1", NULL, "is an address"},
        {"2130706433", NULL, "is an address"},
        {"[fe80::1%eth0]:443", NULL, "is an address"},
        {"::1", NULL, "is an address"},
        {"localhost:3000", NULL, "the sandbox itself"},
        {"b\303\274cher.example", NULL, "xn--"},
        {"*", NULL, "wildcard"},
        {"a.*.com", NULL, "wildcard"},
        {"a.com,b.com", NULL, "not one host"},
        {"", NULL, "not HOST"},
        {"a..com", NULL, "not HOST"},
        {"a.com..", NULL, "not HOST"},
        {"a.com%eth0", NULL, "not HOST"},
        {"a.com:0", NULL, "not HOST"},
        {"a.com:65979", NULL, "not HOST"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_test_message("row %zu", i);
        g_autoptr(GError) error = NULL;
        HostPattern pattern;
        g_autofree char *printed = host_pattern_parse(rows[i].text, &pattern, &error)
                                       ? host_pattern_print(&pattern)
                                       : NULL;
        g_assert_cmpstr(printed, ==, rows[i].canonical);
        if (error && rows[i].message)
            g_assert_nonnull(strstr(error->message, rows[i].message));
    }
    Host host;
    g_assert_cmpint(host_parse((Span){"a.com\0.b.com", 12}, &host), ==, HOST_INVALID);
}

static void test_address_classes(void)
{
    static const char *const rows[] = {
        [ADDRESS_PUBLIC] = "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 "
                           "172.32.0.0 198.20.0.0 223.255.255.255 2600::1 2001:200::1 "
                           "::ffff:11.0.0.1 64:ff9b::11.0.0.1 2002:b00:1::",
        [ADDRESS_LOOPBACK] = "127.0.0.1 127.255.0.9 ::1 ::ffff:127.0.0.1 2002:7f00:1::",
        [ADDRESS_PRIVATE] = "10.0.0.0 100.64.0.0 100.100.100.200 172.16.0.0 172.31.255.255 "
                            "192.168.1.1 fc00:: fd00:ec2::254 64:ff9b::10.0.0.1 2002:c0a8:101::",
        [ADDRESS_LINK_LOCAL] = "169.254.169.254 168.63.129.16 fe80::1 ::ffff:169.254.169.254",
        [ADDRESS_RESERVED] = "0.0.0.0 192.0.0.192 198.18.0.2 198.19.255.255 224.0.0.1 "
                             "255.255.255.255 :: ::11.0.0.1 ff02::1 fec0::1 2001::1 2001:db8::1 "
                             "64:ff9b:1::1 ::ffff:0:11.0.0.1",
    };
    for (AddressClass class = 0; class < G_N_ELEMENTS(rows); class ++) {
        g_auto(GStrv) texts = g_strsplit(rows[class], " ", -1);
        for (char **text = texts; *text; text++) {
            g_test_message("%s", *text);
            Address address;
            g_assert_true(address_parse(*text, &address));
            g_assert_cmpint(address_class(&address), ==, class);
        }
    }
}

static void test_targets(void)
{
    static const char *const rows[][2] = {
        {"/", "/"},
        {"/@scope%2fname?a=/../%2F", "/@scope%2fname?a=/../%2F"},
        {"/a//b/", "/a//b/"},
        {"/a/./b/../c", "/a/c"},
        {"/a/%2e%2E/b", "/b"},
        {"/a/b/.%2e", "/a/"},
        {"/a/../", "/"},
        {"/../../a", "/a"},
        {"/.../..a", "/.../..a"},
        {"/\303\251?\303\251", "/%C3%A9?%C3%A9"},
        {"/a#b", NULL},
        {"*", NULL},
        {"http://a/", NULL},
    };
    g_autoptr(GString) out = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        g_assert_cmpstr(target_canonical(span_of(rows[i][0]), out) ? out->str : NULL, ==,
                        rows[i][1]);
}

static void test_routes(void)
{
    static const struct {
        const char *route, *path;
        bool matches;
    } rows[] = {
        {"GET /v1/a", "/v1/a", true},
        {"* /v1/a", "/v1/a", true},
        {"POST /v1/a", "/v1/a", false},
        {"GET /v1/a", "/v1/a/", false},
        {"GET /v1/a", "/v1/ab", false},
        {"GET /v1/*", "/v1/@scope%2fname", true},
        {"GET /v1/*", "/v1/a..b", true},
        {"GET /v1/*", "/v1/", false},
        {"GET /v1/*", "/v1/a/b", false},
        {"GET /v1/*", "/v1/..%2ffiles", false},
        {"GET /v1/*", "/v1/x%2f%2e%2e", false},
        {"GET /v1/*", "/v1/..\\files", false},
        {"GET /v1/*", "/v1/%252e%252e%252ffiles", false},
        {"GET /v1/*/b", "/v1/a%3f/b", false},
        {"GET /v1/**", "/v1/a/b", true},
        {"GET /v1/**", "/v1/..;/files", false},
        {"GET /v1/**", "/v1/a%00", false},
        {"GET /v1/**", "/v1", false},
        {"HEAD,GET /v1/*", "/v1/a", true},
        {"HEAD,PUT /v1/*", "/v1/a", false},
        {"GET /v1/*", "/v1/a/b", false},
        {"GET /v1/**", "/v1/a/b", true},
        {"GET /v1/**", "/v1/", true},
        {"GET /v1/**", "/v10/a", false},
        {"GET /{owner}/v*.tgz", "/me/v1.tgz", true},
        {"GET /{owner}/v*.tgz", "/me/v.tgz", false},
        {"GET /{owner}/v*.tgz", "/me/v1/2.tgz", false},
        {"GET /*:count", "/a:count", true},
        {"GET /*:count", "/a:delete", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_test_message("%s on %s", rows[i].route, rows[i].path);
        g_assert_true(route_check(rows[i].route, NULL));
        g_assert_cmpint(route_matches(rows[i].route, span_of("GET"), span_of(rows[i].path)), ==,
                        rows[i].matches);
    }
    static const char *const bad[] = {"/v1",     "get /v1",  "GET /a/../b", "GET /a?b",
                                      "GET /{a", "GET /a**", "GET /**/a",   "GET /*.*",
                                      "GET, /a", "GET /a b", "GET"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        g_assert_false(route_check(bad[i], NULL));
}

static void test_mappings(void)
{
    static const struct {
        const char *mapping;
        EgressNextHop hop;
    } rows[] = {
        {"A.test:443:127.0.0.1:8443", {"127.0.0.1", 8443, true}},
        {"a.test:443:[::1]:8443", {"::1", 8443, true}},
        {"a.test:443::", {"a.test", 443, true}},
        {"::mirror.test:", {"mirror.test", 443, true}},
        {"a.test:80:127.0.0.1:80", {"a.test", 443, false}},
        {"b.test:443:127.0.0.1:80", {"a.test", 443, false}},
        {":::"},
        {"a.test:443:127.0.0.1"},
        {"a.test:443:127.1:80"},
    };
    const Host host = {"a.test"};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Egress) egress = egress_new();
        g_assert_cmpint(egress_connect_to(egress, rows[i].mapping, NULL), ==, !!rows[i].hop.node);
        g_assert_false(egress_has_host(egress, &host));
        if (!rows[i].hop.node)
            continue;
        EgressNextHop hop = egress_next_hop(egress, SCHEME_TLS, &host, 443);
        g_assert_cmpstr(hop.node, ==, rows[i].hop.node);
        g_assert_cmpint(hop.port, ==, rows[i].hop.port);
        g_assert_cmpint(hop.named_by_operator, ==, rows[i].hop.named_by_operator);
    }
}

static void test_placeholders(void)
{
    static const char *const rows[][3] = {
        {"sk-ant-api03-", "Zz", "^sk-ant-api03-[A-Za-z0-9]{32}$"},
        {"", "0f", "^[0-9a-f]{32}$"},
        {"word-", "z9", "^(?!word)[a-z0-9]{37}$"},
        {"me:", "Z9z", "^\\w\\w:\\w{48}$"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GString) value = g_string_new(rows[i][0]);
        for (int n = 0; n < 16; n++)
            g_string_append(value, rows[i][1]);
        g_autofree char *one = egress_make_placeholder(span_of_string(value));
        g_autofree char *two = egress_make_placeholder(span_of_string(value));
        g_assert_true(g_regex_match_simple(rows[i][2], one, 0, 0));
        g_assert_cmpstr(one, !=, two);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/egress/host-patterns", test_host_patterns);
    g_test_add_func("/egress/address-classes", test_address_classes);
    g_test_add_func("/egress/targets", test_targets);
    g_test_add_func("/egress/routes", test_routes);
    g_test_add_func("/egress/mappings", test_mappings);
    g_test_add_func("/egress/placeholders", test_placeholders);
    return g_test_run();
}
