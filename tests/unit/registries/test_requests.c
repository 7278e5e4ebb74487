/* The edge's decision under read-only and locked rules, which reach it as JSON. */
#include "../base/rows.h"
#include "edge/decide/decision.h"
#include "policy/packages/registries.h"

#define NPM "registry.npmjs.org"
#define DIGEST "files.pythonhosted.org/packages/ab/cd/" HEX HEX HEX HEX HEX HEX "/"
#define HEX "0123456789"
#define PLAIN "not the plain URL"

typedef struct {
    const char *name;
    const char *request; /* METHOD HOST/TARGET, and perhaps " body" or " websocket" */
    const char *refusal; /* its reason, a colon and its message hold this; NULL if it goes */
} Row;

/* clang-format off */
static const Row open_rows[] = {
    {"get", "GET " NPM "/@any%2fthing?write=true", NULL},
    {"head", "HEAD " NPM "/a", NULL},
    {"publish", "PUT " NPM "/a body", "read_only"},
    {"unpublish", "DELETE " NPM "/a/-rev/1", "read_only"},
    {"get-with-body", "GET " NPM "/a body", "read_only: this host is read-only, and the request has a body"},
    {"audit", "POST " NPM "/-/npm/v1/security/advisories/bulk body", NULL},
    {"websocket", "GET " NPM "/a websocket", "WebSocket"},
    {"login", "POST " NPM "/-/v1/login body", "read_only"},
    {"key-in-query", "GET " NPM "/a?api_key=theirs", "foreign_credential: this host is read-only"},
    {"go-bucket", "GET storage.googleapis.com/proxy-golang-org-prod/a%2Fb.zip?Signature=c", NULL},
    {"other-bucket", "GET storage.googleapis.com/theirs/a", "read_only"},
    {"out-of-bucket", "GET storage.googleapis.com/proxy-golang-org-prod/..%2ftheirs/a", "read_only"},
    {"pypi-upload", "POST upload.pypi.org/legacy/ body", "host_not_allowed"},
};

static const Row locked_rows[] = {
    {"npm-metadata", "GET " NPM "/a", NULL},
    {"npm-other-name", "GET " NPM "/b", "not_in_lockfile: the npm package b is not"},
    {"npm-other-case", "GET " NPM "/A", "npm package A is not"},
    {"npm-other-ecosystem", "GET " NPM "/serde", "npm package serde is not"},
    {"npm-tarball", "HEAD " NPM "/a/-/a-1.0.0.tgz", NULL},
    {"npm-other-version", "GET " NPM "/a/-/a-1.0.1.tgz", "npm package a 1.0.1 is not"},
    {"npm-other-file", "GET " NPM "/a/-/b-1.0.0.tgz", PLAIN},
    {"npm-manifest", "GET " NPM "/a/1.0.0", NULL},
    {"npm-tag", "GET " NPM "/a/latest", PLAIN},
    {"npm-scope-escaped", "GET " NPM "/@s%2fb", NULL},
    {"npm-scope-all-escaped", "GET " NPM "/%40s%2Fb", NULL},
    {"npm-scope-tarball", "GET " NPM "/@s/b/-/b-2.0.0-rc.1.tgz", NULL},
    {"npm-other-scope", "GET " NPM "/@t%2fb", "npm package @t/b is not"},
    {"npm-dots", "GET " NPM "/a/../b", "npm package b is not"},
    {"npm-hidden-dots", "GET " NPM "/a%2f..%2fb", PLAIN},
    {"npm-escaped-letter", "GET " NPM "/%61", PLAIN},
    {"npm-nul", "GET " NPM "/a%00b", PLAIN},
    {"npm-query", "GET " NPM "/a?text", PLAIN},
    {"npm-search", "GET " NPM "/-/v1/search", PLAIN},
    {"npm-audit", "POST " NPM "/-/npm/v1/security/advisories/bulk body", "read_only"},
    {"npm-publish", "PUT " NPM "/a body", "read_only"},
    {"npm-body", "GET " NPM "/a body", "read_only"},
    {"npm-websocket", "GET " NPM "/a websocket", "WebSocket"},
    {"cargo-config", "GET index.crates.io/config.json", NULL},
    {"cargo-index", "GET index.crates.io/se/rd/serde", NULL},
    {"cargo-index-of-two", "GET index.crates.io/2/cc", NULL},
    {"cargo-index-of-three", "GET index.crates.io/3/s/syn", NULL},
    {"cargo-other-folder", "GET index.crates.io/te/xt/serde", PLAIN},
    {"cargo-other-name", "GET index.crates.io/ra/nd/rand", "cargo package rand is not"},
    {"cargo-download", "GET static.crates.io/crates/Syn/1.0.0+b/download", NULL},
    {"cargo-file", "GET static.crates.io/crates/Syn/Syn-1.0.0%2Bb.crate", NULL},
    {"cargo-other-version", "GET static.crates.io/crates/cc/1.0.1/download", "cc 1.0.1 is not"},
    {"pypi-index", "GET pypi.org/simple/zope-interface/", NULL},
    {"pypi-json", "GET pypi.org/pypi/zope-interface/5.1.0/json", NULL},
    {"pypi-spelling", "GET pypi.org/simple/zOpE-._interface/", PLAIN},
    {"pypi-all", "GET pypi.org/simple/", PLAIN},
    {"pypi-other-name", "GET pypi.org/simple/zope/", "pypi package zope is not"},
    {"pypi-wheel", "GET " DIGEST "zope_interface-5.1.0-py3-none-any.whl", NULL},
    {"pypi-metadata", "GET " DIGEST "zope_interface-5.1-py3-none-any.whl.metadata", NULL},
    {"pypi-source", "GET " DIGEST "Zope.Interface-5.1.tar.gz", NULL},
    {"pypi-other-version", "GET " DIGEST "zope.interface-5.10.tar.gz", "zope-interface 5.10 is not"},
    {"pypi-later-release", "GET " DIGEST "zope.interface-5.1.post1.tar.gz", "is not in"},
    {"pypi-other-folder", "GET files.pythonhosted.org/packages/text/zope.interface-5.1.zip", PLAIN},
    {"go-zip", "GET proxy.golang.org/dep.test/%21big/@v/v1.0.0.zip", NULL},
    {"go-mod-of-whole", "GET proxy.golang.org/dep.test/!big/@v/v1.0.0.mod", NULL},
    {"go-list", "GET proxy.golang.org/dep.test/!big/@v/list", NULL},
    {"go-small-letter", "GET proxy.golang.org/dep.test/big/@v/v1.0.0.zip", "dep.test/big v1.0.0 is not"},
    {"go-bare-capital", "GET proxy.golang.org/dep.test/Big/@v/v1.0.0.zip", PLAIN},
    {"go-mod-alone", "GET proxy.golang.org/dep.test/old/@v/v0.1.0.mod", NULL},
    {"go-zip-of-mod-alone", "GET proxy.golang.org/dep.test/old/@v/v0.1.0.zip", "old v0.1.0 is not"},
    {"go-zip-in-disguise", "GET proxy.golang.org/dep.test/old/@v/v0.1.0/go.mod.zip", PLAIN},
    {"go-branch", "GET proxy.golang.org/dep.test/old/@v/text.info", PLAIN},
    {"go-subpath", "GET proxy.golang.org/dep.test/old/text/@latest", "dep.test/old/text is not"},
    {"go-lookup", "GET sum.golang.org/lookup/dep.test/!big@v1.0.0", NULL},
    {"go-other-lookup", "GET sum.golang.org/lookup/text.test/a@v1.0.0", "text.test/a v1.0.0 is not"},
    {"go-proxied-lookup", "GET proxy.golang.org/sumdb/sum.golang.org/lookup/text.test/a@v1.0.0", "is not in"},
    {"go-tile", "GET sum.golang.org/tile/8/0/x001/234.p/5", NULL},
    {"go-tile-of-text", "GET sum.golang.org/tile/8/text", PLAIN},
    {"go-bucket", "GET storage.googleapis.com/proxy-golang-org-prod/a.zip", PLAIN},
};

static const char *const files[][2] = {
    {"package-lock.json", "{\"packages\": {\"node_modules/a\": {\"version\": \"1.0.0\"},"
                          "\"node_modules/@s/b\": {\"version\": \"2.0.0-rc.1\"}}}"},
#define CRATE(name, version) "[[package]]\nname = '" name "'\nversion = '" version "'\n" \
                             "source = 'sparse+https://index.crates.io/'\n"
    {"Cargo.lock", CRATE("serde", "1.0.0") CRATE("cc", "1.0.0") CRATE("Syn", "1.0.0+b")},
    {"requirements.txt", "zope.interface==5.1\n"},
    {"go.sum", "dep.test/Big v1.0.0 h1:AA=\ndep.test/old v0.1.0/go.mod h1:AA=\n"},
};
/* clang-format on */

static Egress *derived_egress(RegistriesMode mode)
{
    g_autoptr(Registries) registries = registries_new(mode);
    g_autoptr(Egress) egress = egress_new();
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        registries_read(registries, files[i][0], span_of(files[i][1]));
    g_assert_true(registries_apply(registries, egress, NULL));
    g_autoptr(json_t) json = egress_to_json(egress);
    return egress_from_json(json, NULL);
}

#define PLACEHOLDER "stand-in-for-the-key"
#define REAL "the-value-held-outside"

/* The fields that go out, or the refusal. `fields` is NAME:VALUE|NAME:VALUE. The registry answers
 * with a redirect to `location`, unless that is NULL. */
static char *send_request(const Egress *egress, const char *line, const char *fields,
                          const char *location)
{
    g_autoptr(GPtrArray) secrets = secret_list_new();
    g_ptr_array_add(secrets, secret_new("KEY", span_of(REAL)));
    g_autoptr(GPtrArray) credentials = broker_credentials(egress, secrets, NULL);
    g_auto(HttpHead) request, response;
    http_head_init(&request);
    http_head_init(&response);
    Span rest = span_of(line);
    span_take(&rest, ' ', &request.method);
    request.authority = (Span){rest.data, strcspn(rest.data, "/")};
    rest = span_skip(rest, request.authority.len);
    span_take(&rest, ' ', &request.target);
    request.has_body = span_is(rest, "body");
    request.upgrade = request.has_body ? span_of("") : rest;
    for (Span list = span_of(fields), value, name; span_take(&list, '|', &value);)
        if (span_take(&value, ':', &name))
            http_head_add(&request, name, value);

    Endpoint arrival = {.port = PORT_HTTPS, .tls = true};
    host_parse(request.authority, &arrival.host);
    g_auto(Decision) decision = {0};
    if (!decide_request(egress, NULL, credentials, &arrival, &request, &decision))
        return g_strdup_printf("refused, %s: %s", refusal_reason(decision.refusal.kind),
                               decision.refusal.message);
    if (location) {
        response.status = 302;
        http_head_add(&response, span_of("Location"), span_of(location));
        g_assert_true(decide_response(&decision, &response));
    }
    GString *sent = g_string_new(NULL);
    for (guint i = 0; i < request.fields->len; i++) {
        const HttpField *field = http_field(&request, i);
        g_string_append_printf(sent, "%s%.*s:%.*s", i ? "|" : "", (int)field->name.len,
                               field->name.data, (int)field->value.len, field->value.data);
    }
    return g_string_free(sent, FALSE);
}

static void expect(const Egress *egress, const char *line, const char *refusal)
{
    g_autofree char *outcome = send_request(egress, line, "", NULL);
    if (g_str_has_prefix(outcome, "refused") != (refusal != NULL) ||
        (refusal && !strstr(outcome, refusal)))
        g_error("%s: %s", line, outcome);
}

static void expect_fields(const Egress *egress, const char *line, const char *in, const char *out)
{
    g_autofree char *sent = send_request(egress, line, in, NULL);
    g_assert_cmpstr(sent, ==, out);
}

static void check_open(const void *data)
{
    g_autoptr(Egress) egress = derived_egress(REGISTRIES_OPEN);
    expect(egress, ((const Row *)data)->request, ((const Row *)data)->refusal);
}

static void check_locked(const void *data)
{
    g_autoptr(Egress) egress = derived_egress(REGISTRIES_LOCKED);
    expect(egress, ((const Row *)data)->request, ((const Row *)data)->refusal);
}

#define FIELDS "Authorization:Bearer theirs|Cookie:a=b|npm-otp:1|X-HTTP-Method-Override:PUT|" USEFUL
#define USEFUL "User-Agent:text|Range:bytes=1-|Accept-Encoding:br, gzip"

static void test_fields(void)
{
    g_autoptr(Egress) open = derived_egress(REGISTRIES_OPEN);
    g_autoptr(Egress) locked = derived_egress(REGISTRIES_LOCKED);
    expect_fields(open, "GET " NPM "/a", FIELDS, USEFUL);
    expect_fields(locked, "GET " NPM "/a", FIELDS "|Accept:text",
                  "User-Agent:postern|Accept:*/*|Accept-Encoding:gzip");
    expect_fields(locked, "GET pypi.org/simple/zope-interface/",
                  "Accept:text, application/vnd.pypi.simple.v1+json",
                  "User-Agent:postern|Accept:application/vnd.pypi.simple.v1+json, text/html; "
                  "q=0.01|Accept-Encoding:identity");
}

static void test_an_explicit_rule_means_what_it_says(void)
{
    for (RegistriesMode mode = REGISTRIES_OPEN; mode <= REGISTRIES_LOCKED; mode++) {
        g_autoptr(Egress) egress = derived_egress(mode);
        g_assert_true(egress_allow(egress, NPM, NULL, "--allow", NULL));
        expect_fields(egress, "PUT " NPM "/b body", FIELDS, FIELDS);
        expect_fields(egress, "GET " NPM "/b", FIELDS, FIELDS);
        g_assert_true(egress_bind(egress, "KEY", PLACEHOLDER, NPM, NULL));
        expect_fields(egress, "PUT " NPM "/b body", "Authorization:Bearer " PLACEHOLDER,
                      "Authorization:Bearer " REAL "|Accept-Encoding:identity");
    }
}

static void test_a_bound_credential(void)
{
    g_autoptr(Egress) egress = derived_egress(REGISTRIES_OPEN);
    const char *mine = "Authorization:Bearer " PLACEHOLDER;
    g_assert_true(egress_bind(egress, "KEY", PLACEHOLDER, NPM, NULL));
    expect_fields(egress, "GET " NPM "/a", mine,
                  "Authorization:Bearer " REAL "|Accept-Encoding:identity");
    expect(egress, "PUT " NPM "/a body", "read_only");
    g_autofree char *foreign = send_request(egress, "GET " NPM "/a", "Authorization:theirs", NULL);
    g_assert_true(g_str_has_prefix(foreign, "refused, foreign_credential"));

    /* Once routes say where it goes, reading elsewhere is done without it. */
    g_assert_true(egress_allow(egress, NPM, (const char *[]){"GET /own", NULL}, "config", NULL));
    expect_fields(egress, "GET " NPM "/a", mine, "Accept-Encoding:identity");
}

#define SIGNED "storage.googleapis.com/proxy-golang-org-prod/a.zip?Signature=b%2B"

static void test_redirects(void)
{
    g_autoptr(Egress) egress = derived_egress(REGISTRIES_LOCKED);
    const char *zip = "GET proxy.golang.org/dep.test/!big/@v/v1.0.0.zip";
    expect(egress, "GET " SIGNED, PLAIN);
    g_free(send_request(egress, zip, "", "https://" SIGNED));
    expect(egress, "GET " SIGNED, NULL);
    expect(egress, "GET " SIGNED "&text", PLAIN);
    expect(egress, "PUT " SIGNED " body", "read_only");
    g_free(send_request(egress, zip, "", "https://elsewhere.test/a.zip"));
    expect(egress, "GET elsewhere.test/a.zip", "host_not_allowed");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_ROWS("/registries/open", open_rows, check_open);
    ADD_ROWS("/registries/locked", locked_rows, check_locked);
    g_test_add_func("/registries/fields", test_fields);
    g_test_add_func("/registries/explicit-rule", test_an_explicit_rule_means_what_it_says);
    g_test_add_func("/registries/bound-credential", test_a_bound_credential);
    g_test_add_func("/registries/redirects", test_redirects);
    return g_test_run();
}
