#include "../base/rows.h"
#include "base/secret.h"
#include "gate/confine.h"
#include "gate/secrets/checks.h"
#include "gate/secrets/rules.h"
#include "gate/secrets/scanner.h"
#include "made_up.h"
#include "rule_rows.h"

#include <fcntl.h>
#include <sys/socket.h>

typedef struct {
    const char *name;
    const char *shape;
    const char *what; /* NULL if it is no secret */
} Row;

#define PEM_START "-----BEGIN RSA PRIVATE KEY-----"

static const Row rows[] = {
    {"github-after-escape", "\\nghs_{c30}", "a GitHub token"},
    {"github-in-a-lockfile", "\"resolved\": \"git+https://ghp_{c30}@github.com/a/b.git\"",
     "a GitHub token"},
    {"github-as-a-password", "https://x:ghp_{c30}@github.com/", "a GitHub token"},
    {"github-stand-in", "ghp_{x36}"},
    {"github-alphabet", "ghp_0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdef"},
    {"gitlab-words", "glpat-your-personal-access-token"},
    {"gitlab-routable", "glpat-{a27}.01.{s9}", "a GitLab access token"},
    {"openai-css-class", "task-admin-panel-with-a-very-long-and-descriptive-class-name-for-rows"},
    {"aws-id-after-escape", "\\nAKIA{u16}\\n", "an AWS access key id"},
    {"aws-id-in-base64", "{a9}AKIA{u16}{a9}"},
    {"aws-secret-variable", "secretAccessKey: process.env.AWS_SECRET_ACCESS_KEY"},
    {"stripe-test", "sk_test_{a24}"},
    {"npm-variable", "npm_package_dependencies_some_long_package_name"},
    {"pem-crlf-indented", PEM_START "\r\n    {a64}\r\n", "a private key"},
    {"pem-in-json", PEM_START "\\n{a64}\\n", "a private key"},
    {"pem-in-source", PEM_START "\\n\" +\n  \"{a64}\\n\"", "a private key"},
    {"pem-encrypted", PEM_START "\nProc-Type: 4,ENCRYPTED\nDEK-Info: A,B\n\n{a64}",
     "a private key"},
    {"pem-header-alone", "\"" PEM_START "\", \"-----END RSA PRIVATE KEY-----\""},
    {"pem-abridged", PEM_START "\n{a48}...\n"},
    {"url-variable", "postgres://app:$DATABASE_PASSWORD_1@db.internal/x"},
    {"url-port", "https://registry.internal:8443/@scope/{a24}"},
    {"name-in-env", "SESSION_SECRET={r40}\r\n", "a secret assigned to a name"},
    {"name-in-json-in-json", "\\\"apiKey\\\": \\\"{r32}\\\"", "a secret assigned to a name"},
    {"name-words", "secret = \"ThisIsTheNameOfAnOAuth2Setting\""},
    {"name-stand-in", "secret = \"{r24}EXAMPLE\""},
    {"name-commit-id", "secret = \"{h40}\""},
    {"name-call", "secret={r32}(1)"},
    {"name-as-index", "os.environ[\"A_API_KEY\"] = \"{r32}\"", "a secret assigned to a name"},
    {"name-with-type", "const apiKey: string = \"{r32}\";", "a secret assigned to a name"},
    {"name-in-ini", "api_key = {r32}\n", "a secret assigned to a name"},
    {"name-in-a-command", "docker run -e API_KEY={r32} app", "a secret assigned to a name"},
    {"name-in-a-pod", "- name: API_KEY\n  value: {r32}\n", "a secret assigned to a name"},
    {"name-in-rails", "secret_key_base: {h128}\n", "a secret assigned to a name"},
    {"name-in-npmrc", "//npm.internal/:_auth={r40}\n", "a secret assigned to a name"},
    {"name-stripe-test", "STRIPE_SECRET_KEY=\"sk_test_{r32}\""},
    {"name-words-in-base64", "password: bXktc3VwZXItc2VjcmV0LXBhc3N3b3Jk\n"},
    {"aws-secret-as-index", "env[\"AWS_SECRET_ACCESS_KEY\"] = \"{r40}\"", "an AWS secret key"},
    {"aws-secret-in-a-command", "aws configure set aws_secret_access_key {r40}",
     "an AWS secret key"},
    {"aws-secret-in-ruby", ":secret_access_key => '{r40}'", "an AWS secret key"},
    {"aws-secret-in-a-pod", "- name: AWS_SECRET_ACCESS_KEY\n  value: \"{r40}\"",
     "an AWS secret key"},
    {"aws-secret-identifier", "secretAccessKey, quickBrownFoxJumpsOverTheLazyDogWithZeal"},
    {"google-as-a-default", "KEY:-AIza{a35}", "a Google API key"},
    {"openai-user-key", "sk-None-{a20}T3BlbkFJ{a20}", "an OpenAI key"},
    {"url-api-key", "https://api.internal/v1?api_key={r32}&a=1", "a token in a URL"},
    {"url-oauth-basic", "git+https://{r40}:x-oauth-basic@github.com/a/b", "a token in a URL"},
    {"url-docker-host", "redis://:7{a23}@host.docker.internal:6379"},
    {"pem-in-a-patch", PEM_START "\n-{a64}\n", "a private key"},
    {"pem-in-php", PEM_START "\\n\" .\n  \"{a64}\\n\"", "a private key"},
    {"pem-in-python-bytes", PEM_START "\\n\"\n  b\"{a64}\\n\"", "a private key"},
    {"pem-in-xml", PEM_START "&#10;{a64}&#10;", "a private key"},
    {"pem-abridged-below", PEM_START "\n{a64}\n...\n"},
    {"stand-in-alphabet", "AKIAABCDEFGHIJKLMNOP"},
    {"stand-in-words", "glpat-YourGitLabTokenGoesHere"},
    {"stand-in-digits", "xoxb-123456789012-1234567890123-{x24}"},
    {"stand-in-hex", "shpat_0123456789abcdef0123456789abcdef"},
    {"stand-in-url", "postgres://app:your-db-pass-here-123@db.internal/x"},
    {"padding-hides-nothing", "sk_live_{a24}EXAMPLE123456xxxxxx", "a Stripe live key"},
    {"integrity", "\"integrity\": \"sha512-{a86}==\""},
};

typedef struct {
    size_t count;
    ScanHit last;
} Hits;

static void keep(const ScanHit *hit, void *data)
{
    Hits *hits = data;
    *hits = (Hits){hits->count + 1, *hit};
}

static Hits scan(Scanner *scanner, const GString *bytes)
{
    Hits hits = {0};
    g_assert_true(scanner_scan(scanner, span_of_string(bytes), keep, &hits, NULL));
    return hits;
}

/* On line 3, in each encoding of text and at each alignment, it is found just once. */
static void check_shape(const char *shape, const char *what)
{
    static const char *const encodings[] = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE",
                                            "UTF-32BE"};
    g_autoptr(Scanner) scanner = scanner_new(NULL, NULL);
    for (guint32 seed = 0; seed < 40; seed++) {
        g_autoptr(GString) text = g_string_prepend(made_up(shape, seed), "\n\n");
        size_t len = 0;
        g_autofree char *wide = g_convert(text->str, -1, encodings[seed % G_N_ELEMENTS(encodings)],
                                          "UTF-8", NULL, &len, NULL);
        g_autoptr(GString) bytes = g_string_new_len("\xff\xff\xff", seed % 4);
        Hits hits = scan(scanner, g_string_append_len(bytes, wide, (gssize)len));
        if (g_strcmp0(hits.last.what, what) != 0 || hits.count != (what != NULL))
            g_error("%s, seed %u: %zu hits, %s", shape, seed, hits.count, hits.last.what ?: "none");
        g_assert_true(!what || hits.last.line >= 3);
    }
}

static void check_row(const void *data)
{
    const Row *row = data;
    check_shape(row->shape, row->what);
}

/* In one case, since each case is a process. */
static void test_every_rule(void)
{
    g_assert_cmpuint(secret_rule_count, >=, 100);
    g_assert_cmpuint(secret_rule_count, ==, G_N_ELEMENTS(rule_rows));
    for (size_t i = 0; i < secret_rule_count; i++) {
        g_test_message("%s", rule_rows[i].name);
        check_shape(rule_rows[i].secret, secret_rules[i].what);
        check_shape(rule_rows[i].twin, NULL);
    }
}

/* The first is npm's form with a dummy in it; the second is a test vector of BIP 173. */
static void test_published_checksums(void)
{
    g_assert_true(check_crc32_base62(span_of("x_qkJaB6MffYVzZXWqmcoF49yrUxP3wf0LsakP")));
    g_assert_true(check_bech32(span_of("abcdef1qpzry9x8gf2tvdw0s3jn54khce6mua7lmqqqxw")));
    g_assert_true(check_crc32_hex(span_of("123456789cbf43926")));
}

static void test_encodings_at_random(void)
{
    g_autoptr(Scanner) scanner = scanner_new(NULL, NULL);
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    for (guint32 seed = 0; seed < 6000; seed++) {
        size_t rule = seed % secret_rule_count;
        g_autoptr(GString) text =
            g_string_append_c(made_up(rule_rows[rule].secret, seed % 40), '\n');
        g_string_prepend_len(text, "\xfe\x80 = ", 3 + seed % 3);
        g_autoptr(GString) path = g_string_new(NULL);
        for (int depth = g_rand_int_range(rand, 1, SCANNER_NESTING_MAX + 1); depth > 0; depth--) {
            Encoding encoding = (Encoding)g_rand_int_range(rand, 0, ENCODING_COUNT);
            encode(text, encoding, rand);
            if (encoding <= ENCODING_HEX && g_rand_boolean(rand))
                wrap(text, (size_t)g_rand_int_range(rand, 24, 80), seed % 2 ? "\n" : "\r\n  ");
            g_string_append_c(g_string_prepend(text, "\"x\": \""), '"');
            g_string_append_printf(path, " %d", encoding);
        }
        if (g_strcmp0(scan(scanner, text).last.what, secret_rules[rule].what) != 0)
            g_error("%s is missed in encodings%s: %s", rule_rows[rule].name, path->str, text->str);
    }
}

static void test_nesting_is_bounded(void)
{
    g_autoptr(Scanner) scanner = scanner_new(NULL, NULL);
    g_autoptr(GString) text = made_up("ghp_{c30}", 0);
    for (size_t depth = 1; depth <= SCANNER_NESTING_MAX + 1; depth++) {
        encode(text, ENCODING_BASE64, NULL);
        g_assert_cmpuint(scan(scanner, text).count, ==, depth <= SCANNER_NESTING_MAX);
    }
}

static void test_across_windows(void)
{
    g_autoptr(Scanner) scanner = scanner_new(NULL, NULL);
    for (size_t back = 0; back < 60; back += 3) {
        g_autoptr(GString) token = made_up("ghp_{c30}", 0);
        if (back % 2)
            encode(token, ENCODING_BASE64, NULL);
        size_t start = SCANNER_WINDOW_BYTES - back;
        g_autoptr(GString) text = g_string_sized_new(start);
        memset(g_string_set_size(text, start + SCANNER_WINDOW_BYTES)->str, '\n',
               start + SCANNER_WINDOW_BYTES);
        Hits hits = scan(scanner, g_string_overwrite(text, start, token->str));
        g_assert_cmpuint(hits.count, ==, 1);
        g_assert_cmpuint(hits.last.start, ==, start);
        g_assert_cmpuint(hits.last.line, ==, start + 1);
    }
}

static void test_redaction(void)
{
    g_autoptr(GPtrArray) secrets = secret_list_new();
    g_ptr_array_add(secrets, secret_new("A", span_of("12345678")));
    g_ptr_array_add(secrets, secret_new("B", span_of("5678-abc")));
    g_ptr_array_add(secrets, secret_new("SHORT", span_of("seven77")));
    g_autoptr(Scanner) scanner = scanner_new(secrets, NULL);
    g_autoptr(GString) hex = made_up("npm_{c30}", 0);
    encode(hex, ENCODING_HEX, NULL);
    g_autoptr(GString) text = made_up("a/ghp_{c30}/12345678-abc seven77 %312345678 z.", 0);
    g_autoptr(GString) shown =
        scanner_redact(scanner, span_of_string(g_string_append(text, hex->str)));
    g_assert_cmpstr(shown->str, ==, "a/[redacted]/[redacted] seven77 [redacted] z.[redacted]");
}

static void test_confinement(void)
{
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, 0);
        g_test_trap_assert_passed();
        return;
    }
    for (int confined = 0; confined <= 1; confined++) {
        g_assert_true(!confined || scan_confine(NULL));
        g_assert_cmpint(open("/dev/null", O_RDONLY | O_CLOEXEC), >=, 0);
        g_assert_cmpint(open("/dev/null", O_WRONLY | O_CLOEXEC) < 0, ==, confined);
        g_assert_cmpint(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) < 0, ==, confined);
    }
    execl("/bin/false", "false", NULL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_ROWS("/gate/scanner", rows, check_row);
    g_test_add_func("/gate/scanner/every-rule", test_every_rule);
    g_test_add_func("/gate/scanner/published-checksums", test_published_checksums);
    g_test_add_func("/gate/scanner/encodings-at-random", test_encodings_at_random);
    g_test_add_func("/gate/scanner/nesting-is-bounded", test_nesting_is_bounded);
    g_test_add_func("/gate/scanner/across-windows", test_across_windows);
    g_test_add_func("/gate/scanner/redaction", test_redaction);
    g_test_add_func("/gate/scanner/confinement", test_confinement);
    return g_test_run();
}
