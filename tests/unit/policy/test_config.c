#include "../base/rows.h"
#include "base/yaml.h"
#include "policy/config/trust.h"

typedef struct {
    const char *name;
    const char *yaml;
    const char *expected; /* every setting with its line, or words of the error */
} Row;

static const Row accepted[] = {
    {"blank", "", ""},
    {"comments", "# allow: [a.test]\n\n", ""},
    {"bare-document", "---\n...\n", ""},
    {"emptied-lists", "allow:\n  # - a.test\nlimits:\nagents:\n", ""},
    {"bom-crlf", "\xef\xbb\xbf# x\r\nallow:\r\n  - a.test\r\n", "d/f:3 allow a.test;"},
    {"host-spellings", "allow:\n- A.Test.\n- https://B.test/\n- http://c.test\n- '*.d.test:8443'\n",
     "d/f:2 allow a.test;d/f:3 allow b.test;d/f:4 allow c.test:80;d/f:5 allow *.d.test:8443;"},
    {"one-for-a-list", "allow: a.test", "d/f:1 allow a.test;"},
    {"routes", "allow:\n- routes: [GET /a, 'PUT /{any}']\n  host: a.test\n",
     "d/f:3 allow a.test (routes: GET /a, PUT /{any});"},
    {"pairs", "credentials: {K: [a.test, b.test]}\nenv:\n  A:\n  B: ''\n  C: 007\n",
     "d/f:1 credentials K=a.test,b.test;d/f:3 env A;d/f:4 env B=;d/f:5 env C=007;"},
    {"paths", "mounts: [x, /y]", "d/f:1 mounts d/x;d/f:1 mounts /y;"},
    {"amounts", "limits: {timeout: 0, memory: 512m, cpus: 1.5, required: True}",
     "d/f:1 limits.timeout none;d/f:1 limits.memory 512 MiB;d/f:1 limits.cpus 1.5;"
     "d/f:1 limits.required true;"},
    {"mode", "registries: Locked", "d/f:1 registries locked;"},
    {"folded-entry", "gate:\n  protect:\n  - >\n    infra/\n", "d/f:3 gate.protect infra/;"},
    {"one-with-a-comma", "gate: {protect: 'a, b'}", "d/f:1 gate.protect a, b;"},
    {"one-with-a-space", "ask:\n  commands: make release", "d/f:2 ask.commands make release;"},
    {"lines-of-a-variable", "env: [\"A=b\\nc\"]", "d/f:1 env A=b\nc;"},
    {"nested", "gate:\n  limits:\n    files: 5\n", "d/f:3 gate.limits.files 5;"},
};

static const Row refused[] = {
    {"misspelt", "\nlimits:\n  memroy: 1G\n",
     ":3: unknown key \"memroy\"; did you mean \"memory\""},
    {"capital-key", "Allow: []", "did you mean \"allow\""},
    {"wrong-level", "timeout: 1m", "did you mean \"timeout\", indented under \"limits\""},
    {"dotted", "limits.pids: 9", "did you mean \"pids\", indented under \"limits\""},
    {"nothing-near", "gate: {xyzzy: 1}", "the keys here are protect, unprotect, limits"},
    {"duplicate", "allow: []\n\n'allow': []\n",
     ":3: \"allow\" is given twice; the first is on line 1"},
    {"list-for-value", "limits: {pids: [9]}",
     "limits.pids: expected a single value, and found a list"},
    {"nothing-for-value", "registries:\n", "found nothing"},
    {"map-for-list", "allow: {host: a.test}", "allow: expected a list, and found a map"},
    {"block-for-list", "gate:\n  protect: |\n    a\n    b\n",
     ":2: gate.protect: this is one value"},
    {"block-for-pairs", "env: |\n  A=1\n  B=2\n", ":1: env: this is one value"},
    {"block-in-list", "ask:\n  paths:\n  - |\n    a\n    b\n", ":3: ask.paths: this is one value"},
    {"no-brackets", "ask:\n  commands: make, npm\n", ":2: ask.commands: this is one value"},
    {"no-dashes", "gate:\n  protect:\n    a.tf\n    b/\n", ":2: gate.protect: this is one value"},
    {"value-for-section", "limits: 5", ":1: limits: expected lines of the form"},
    {"list-for-file", "- a.test\n", "the file: expected lines of the form"},
    {"list-for-key", "[a]: 1\n", "a key must be plain text"},
    {"no-host", "allow: [{routes: [GET /]}]", "has no \"host\""},
    {"no-routes", "allow: [{host: a.test, routes: []}]", "routes: expected a list"},
    {"misspelt-routes", "allow: [{host: a.test, route: [GET /]}]", "did you mean \"routes\""},
    {"bad-route", "allow:\n- host: a.test\n  routes:\n  - /v1\n", ":4: routes: the route \"/v1\""},
    {"url-with-path", "allow: [https://a.test/v1]", ":1: allow: a URL's path would not narrow"},
    {"bad-size", "limits:\n  memory: lots\n", ":2: limits.memory: "},
    {"bad-switch", "limits: {required: 2}", "is not true or false"},
    {"bad-mode", "registries: shut", "is not one of none, locked, open"},
    {"zero-gate-limit", "gate: {limits: {files: 0}}", "between 1 and"},
    {"negated-pattern", "gate: {protect: ['!a']}", "cannot be negated"},
    {"backslash-pattern", "gate: {protect: ['a\\b']}", "write a path with /"},
    {"outside-pattern", "gate: {protect: [../a]}", "names no path inside"},
    {"bare-wildcard", "allow:\n  - *.a.test\n", ":2: aliases are not supported; put a value"},
    {"alias", "allow: *a\n", "aliases are not supported"},
    {"anchor", "allow: &a []\n", "anchors are not supported"},
    {"tag", "agent: !!str a\n", "tags are not supported"},
    {"two-documents", "allow: []\n---\nallow: []\n", ":2: a second document"},
    {"tab", "limits:\n\tpids: 9\n", ":2: a tab cannot indent"},
    {"no-break-space",
     "limits:\n  pids:\xc2\xa0"
     "9\n  cpus: 1\n",
     "line 2 has a no-break space"},
    {"unclosed", "allow: [a.test\nagent: a\n", "that begins on line 1"},
    {"nul", "agent: \"a\\0b\"", "cannot hold a NUL"},
    {"latin-1", "\n# caf\xe9\n\n\n", ":2: invalid trailing UTF-8 octet; save the file as UTF-8"},
    {"deep", "allow: [[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]", "nested more than 16 deep"},
};

static char *read_all(Span yaml, GError **error)
{
    g_autoptr(Config) config = config_new();
    if (!config_add_file(config, FROM_OPERATOR, "d/f", yaml, error))
        return NULL;
    GString *all = g_string_new(NULL);
    for (ConfigKey key = 0; key < KEY_COUNT; key++) {
        for (guint i = 0; i < config_all(config, key)->len; i++) {
            const Setting *setting = config_all(config, key)->pdata[i];
            g_autofree char *words = trust_describe(setting);
            g_string_append_printf(all, "%s %s;", setting->origin, words);
        }
    }
    return g_string_free(all, FALSE);
}

static void check_accepted(const void *data)
{
    const Row *row = data;
    g_autoptr(GError) error = NULL;
    g_autofree char *all = read_all(span_of(row->yaml), &error);
    g_assert_no_error(error);
    g_assert_cmpstr(all, ==, row->expected);
}

static void check_refused(const void *data)
{
    const Row *row = data;
    g_autoptr(GError) error = NULL;
    g_autofree char *all = read_all(span_of(row->yaml), &error);
    g_assert_null(all);
    assert_says(error, row->expected);
    g_assert_true(g_str_has_prefix(error->message, "d/f:"));
}

static void test_utf16(void)
{
    static const char yaml[] = "\xff\xfe"
                               "a\0g\0e\0n\0t\0:\0 \0x\0";
    g_autofree char *all = read_all((Span){yaml, sizeof yaml - 1}, NULL);
    g_assert_cmpstr(all, ==, "d/f:1 agent x;");
}

static void test_node_limit(void)
{
    g_autoptr(GString) yaml = g_string_new("[");
    for (int i = 1; i < YAML_NODES_MAX; i++)
        g_string_append(yaml, "a,");
    g_autofree char *full = g_strconcat(yaml->str, "]", NULL);
    g_autofree char *over = g_strconcat(yaml->str, "a]", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(YamlNode) fits = yaml_read("f", span_of(full), NULL);
    g_assert_nonnull(fits);
    g_assert_null(yaml_read("f", span_of(over), &error));
    assert_says(error, "more than 20000 keys and values");
}

/* Written out, so that a new key has to be thought about twice. */
static void test_repository_keys(void)
{
    static const char *const permitted[] = {
        "allow",
        "registries",
        "forge",
        "budget.requests",
        "budget.tokens",
        "limits.timeout",
        "limits.memory",
        "limits.pids",
        "limits.cpus",
        "limits.disk",
        "limits.required",
        "gate.protect",
        "gate.limits.files",
        "gate.limits.lines",
        "gate.limits.file_size",
        "gate.limits.timeout",
        "review.enabled",
        "review.agent",
        "review.model",
        "review.drafts",
        "review.min_severity",
        "review.ignore",
        "review.instructions",
        "review.limits.files",
        "review.limits.lines",
        "review.limits.comments",
        "review.limits.findings",
        "setup.run",
        "setup.inputs",
        "isolation.minimum",
        "isolation.tiers",
        "isolation.profiles",
        "vm.root",
        "rootfs",
        NULL,
    };
    for (ConfigKey key = 0; key < KEY_COUNT; key++) {
        g_auto(GStrv) levels = g_strsplit(config_keys[key].name, ".", -1);
        g_autoptr(GString) yaml = g_string_new(NULL);
        for (int i = 0; levels[i]; i++)
            g_string_append_printf(yaml, "%*s%s:\n", i, "", levels[i]);
        g_autoptr(Config) config = config_new();
        g_autoptr(GError) error = NULL;
        config_add_file(config, FROM_REPOSITORY, "f", span_of_string(yaml), &error);
        bool forbidden = error && strstr(error->message, "a repository cannot set");
        if (forbidden == g_strv_contains(permitted, config_keys[key].name))
            g_error("%s is %s", config_keys[key].name, forbidden ? "forbidden" : "permitted");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_ROWS("/config/accepted", accepted, check_accepted);
    ADD_ROWS("/config/refused", refused, check_refused);
    g_test_add_func("/config/utf-16", test_utf16);
    g_test_add_func("/config/node-limit", test_node_limit);
    g_test_add_func("/config/repository-keys", test_repository_keys);
    return g_test_run();
}
