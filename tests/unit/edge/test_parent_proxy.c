#include "../base/rows.h"
#include "policy/egress/parent_proxy.h"

#define SET "HTTPS_PROXY=p:1"

typedef struct {
    const char *name;
    const char *env[4];
    const char *outcome; /* for www.a.test:443: "NODE PORT LOGIN", a problem, or NULL for direct */
    Scheme scheme;
} Row;

static const Row rows[] = {
    {"none"},
    {"URL", {"HTTPS_PROXY= HTTP://Proxy.test:3128/\r\n"}, "proxy.test 3128 "},
    {"bare", {"https_proxy=p"}, "p 1080 "},
    {"IPv6", {"https_proxy=http://[::1]:8"}, "::1 8 "},
    {"lower case first", {SET, "https_proxy=q:2"}, "q 2 "},
    {"empty", {SET, "https_proxy="}, "p 1 "},
    {"other scheme", {"HTTP_PROXY=p:1"}},
    {"plain HTTP", {"HTTP_PROXY=q:2", SET}, "q 2 ", SCHEME_HTTP},
    {"raw TCP", {SET}, NULL, SCHEME_TCP},
    {"all", {"ALL_PROXY=q:2"}, "q 2 ", SCHEME_TCP},
    {"all comes last", {"all_proxy=socks5://q", SET}, "p 1 "},
    {"login", {"https_proxy=me%5Cx:a%40b@c/d@p:1"}, "p 1 me\\x:a@b@c/d"},
    {"bad escape", {"https_proxy=me:%zz@p:1"}, "bad escape"},
    {"https", {"https_proxy=https://p"}, "not an http:// proxy"},
    {"no host", {"https_proxy=me:word"}, "is not http://"},
    {"except all", {SET, "NO_PROXY=*"}},
    {"except the host", {SET, "no_proxy=10.0.0.0/8,, WWW.a.test. ,x"}},
    {"except the domain", {SET, "NO_PROXY=a.test"}},
    {"except with a dot", {SET, "NO_PROXY=.www.a.test"}},
    {"except with a star", {SET, "NO_PROXY=*.a.test"}},
    {"except the port", {SET, "NO_PROXY=a.test:443"}},
    {"except others", {SET, "NO_PROXY=w.a.test,a.test:80,.,a,::1"}, "p 1 "},
};

static void check(const void *data)
{
    const Row *row = data;
    g_autoptr(GPtrArray) logins = secret_list_new();
    g_auto(ParentProxies) read = {0};
    g_auto(ParentProxies) sent = {0};
    parent_proxies_read(&read, (char **)row->env, logins);
    g_autoptr(json_t) json = parent_proxies_to_json(&read);
    g_assert_true(parent_proxies_from_json(&sent, json, NULL));
    const ParentProxy *proxy =
        parent_proxies_choose(&sent, row->scheme, &(Host){"www.a.test"}, 443);
    g_assert_cmpint(!proxy, ==, !row->outcome);
    if (!proxy || !row->outcome)
        return;
    if (proxy->problem) {
        g_assert_nonnull(strstr(proxy->problem, row->outcome));
        return;
    }
    g_autofree char *outcome = g_strdup_printf(
        "%s %u %s", proxy->node.text, proxy->port,
        proxy->login ? secret_reveal(secret_list_find(logins, proxy->login)).data : "");
    g_assert_cmpstr(outcome, ==, row->outcome);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_ROWS("/parent-proxy", rows, check);
    return g_test_run();
}
