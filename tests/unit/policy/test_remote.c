#include "../base/rows.h"
#include "policy/forge/remote.h"

typedef struct {
    const char *name;
    const char *text;
    const char *github_host;
    const char *git_url; /* NULL if it is refused */
    const char *rest_url;
    const char *graphql_url;
} Row;

#define DOT_COM \
    "https://github.com/a/b.git", "https://api.github.com", "https://api.github.com/graphql"

static const Row rows[] = {
    {"short", "a/b", NULL, DOT_COM},
    {"short-git", "a/b.git", NULL, DOT_COM},
    {"url", "https://ann:pw@GitHub.com/a/b/", NULL, DOT_COM},
    {"scp", "git@github.com:a/b.git", NULL, DOT_COM},
    {"ssh-443", "ssh://git@ssh.github.com:443/a/b.git", NULL, DOT_COM},
    {"dot-com-beside-server", "https://github.com/a/b", "forge.test", DOT_COM},
    {"server", "a/b", "Forge.test:8443", "https://forge.test:8443/a/b.git",
     "https://forge.test:8443/api/v3", "https://forge.test:8443/api/graphql"},
    {"tenant", "a/b", "x.ghe.com", "https://x.ghe.com/a/b.git", "https://api.x.ghe.com",
     "https://api.x.ghe.com/graphql"},
    {"other", "git@forge.test:a/b/c", NULL, "https://forge.test/a/b/c"},
    {"other-port", "https://github.com:8443/a/b", NULL, "https://github.com:8443/a/b"},
    {"look-alike", "https://github.com.forge.test/a/b", NULL, "https://github.com.forge.test/a/b"},
    {"deep", "https://github.com/a/b/pull/1"},
    {"no-name", "a/.git"},
    {"dots", "a/...git"},
    {"relative", "../b"},
    {"absolute", "/b"},
    {"one-word", "b"},
    {"empty", ""},
};

static void check(const void *data)
{
    const Row *row = data;
    g_autoptr(Remote) remote = remote_parse(row->text, row->github_host, NULL);
    g_assert_cmpstr(remote ? remote->git_url : NULL, ==, row->git_url);
    if (!remote)
        return;
    g_autoptr(Remote) copy = remote_copy(remote);
    g_assert_true(remote_equal(remote, copy));
    g_assert_cmpstr(copy->rest_url, ==, row->rest_url);
    g_assert_cmpstr(copy->graphql_url, ==, row->graphql_url);
}

static bool equal(const char *one, const char *other)
{
    g_autoptr(Remote) a = remote_parse(one, NULL, NULL);
    g_autoptr(Remote) b = remote_parse(other, NULL, NULL);
    return remote_equal(a, b);
}

static void check_equality(void)
{
    g_assert_true(equal("A/b", "git@github.com:a/B.git"));
    g_assert_false(equal("a/b", "a/bc"));
    g_assert_false(equal("a/b", "forge.test:a/b"));
    g_assert_true(equal("forge.test:a/b.git", "https://forge.test/a/b"));
    g_assert_false(equal("forge.test:a/b", "forge.test:a/B"));
}

static void check_branches(void)
{
    static const char *const good[] = {"main", "postern/1-a", "a.b/c@d", "größe", "lock", "abc123"};
    static const char *const bad[] = {
        "",   "a b", "a\n",    "a:b",  "a..b",         "/a", "a/",   "a//b", ".a",   "a/.b",
        "a.", "-a",  "a.lock", "a@{1", "refs/heads/a", "@",  "HEAD", "a*",   "\xff", "+a",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++)
        g_assert_true(remote_check_branch(span_of(good[i]), NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        g_assert_false(remote_check_branch(span_of(bad[i]), NULL));
    g_assert_false(remote_check_branch((Span){"a\0b", 3}, NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_ROWS("/remote", rows, check);
    g_test_add_func("/remote-equality", check_equality);
    g_test_add_func("/branches", check_branches);
    return g_test_run();
}
