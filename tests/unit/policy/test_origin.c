#include "../base/rows.h"
#include "policy/forge/origin.h"

typedef struct {
    const char *name;
    const char *remote;
    const char *url;
} Row;

static const Row rows[] = {
    {"https", "https://forge.test/a/b.git", "https://forge.test/a/b.git"},
    {"capitals", "HTTPS://Forge.Test./A/b/", "https://forge.test/A/b"},
    {"https-port", "https://forge.test:8443/a", "https://forge.test:8443/a"},
    {"default-port", "https://forge.test:443/a", "https://forge.test/a"},
    {"user", "https://ann@corp@forge.test/a", "https://forge.test/a"},
    {"http", "http://forge.test/a", "https://forge.test/a"},
    {"ssh-port", "ssh://git@forge.test:2222/a/b.git", "https://forge.test/a/b.git"},
    {"scp", "git@forge.test:a/b/c.git", "https://forge.test/a/b/c.git"},
    {"scp-absolute", "forge.test:/~ann/b", "https://forge.test/~ann/b"},
    {"space", "https://forge.test/My%20Work/_git/b", "https://forge.test/My%20Work/_git/b"},
    {"path", "/srv/a.git"},
    {"path-with-colon", "./a:b"},
    {"file", "file://forge.test/a"},
    {"helper", "ext::forge.test/a"},
    {"address", "https://192.0.2.1/a"},
    {"address-6", "git@[2001:db8::1]:a"},
    {"localhost", "git@localhost:a"},
    {"wildcard", "https://*.forge.test/a"},
    {"no-path", "https://forge.test/"},
    {"no-slash", "https://forge.test"},
    {"dots", "https://forge.test/a/../b"},
    {"escaped-slash", "https://forge.test/a%2fb"},
    {"route-variable", "https://forge.test/{any}"},
    {"query", "https://forge.test/a?key=1"},
    {"slash-in-password", "https://ann:1/b@forge.test/a"},
    {"line-break", "https://forge.test/a\n[core]"},
    {"empty", ""},
};

static void check(const void *data)
{
    const Row *row = data;
    g_autofree char *url = origin_https_url(row->remote);
    g_assert_cmpstr(url, ==, row->url);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_ROWS("/origin", rows, check);
    return g_test_run();
}
