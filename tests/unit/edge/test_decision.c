#include "edge/decide/decision.h"
#include "edge/network_counts.h"
#include "http/h1.h"

#define REAL "real/value+real-value"
#define FAKE "standinstandinstandin"

typedef struct {
    const char *name;
    const char *host; /* in the Host field, and as the server name unless there is `sni` */
    const char *start;
    const char *field;
    const char *reason; /* NULL if it is allowed */
    const char *sent;   /* a part of what is sent, or the suggestion for --allow */
    const char *sni;
    uint16_t port;
    bool plain;
} Row;

#define KEY "X-Api-Key: " FAKE
#define FOREIGN "foreign_credential"
#define SCOPE "credential_not_allowed"

static const Row rows[] = {
    {"allowed", "open.test", "GET /", "Range: bytes=0-1", NULL, "Range: bytes=0-1"},
    {"canonical", "OPEN.test.", "GET /a/../b", "A: b", NULL,
     "GET /b HTTP/1.1\r\nHost: open.test\r"},
    {"other host", "else.test", "GET /", "A: b", "host_not_allowed", "else.test"},
    {"subdomain", "a.b.wild.test", "GET /", "A: b"},
    {"wildcard's parent", "wild.test", "GET /", "A: b", "host_not_allowed", "wild.test"},
    {"suffix only", "notwild.test", "GET /", "A: b", "host_not_allowed", "notwild.test"},
    {"other port", "open.test", "GET /", "A: b", "port_not_allowed", "open.test:81", .port = 81},
    {"port in Host", "open.test:81", "GET /", "A: b", "host_mismatch"},
    {"fronting", "key.test", "GET /", KEY, "host_mismatch", .sni = "open.test"},
    {"no server name", "open.test", "GET /", "A: b", "host_mismatch", .sni = ""},
    {"literal", "127.0.0.1", "GET /", "A: b", "address_literal"},
    {"absolute target", "open.test", "GET https://else.test/", "A: b", "malformed_request"},
    {"tunnel", "open.test", "CONNECT else.test:443", "A: b", "unsupported_request"},
    {"echo", "key.test", "TRACE /", KEY, "unsupported_request"},

    {"on route", "model.test", "POST /v1/messages?beta=true", KEY, NULL, REAL},
    {"off route", "model.test", "POST /v1/files", "A: b", "route_not_allowed", "model.test"},
    {"off route, keyed", "model.test", "POST /v1/files", KEY, "route_not_allowed"},
    {"dots off route", "model.test", "POST /v1/messages/%2e%2e/files", KEY, "route_not_allowed"},
    {"override", "model.test", "POST /v1/messages", "X-HTTP-Method-Override: PUT", NULL,
     "Host: model.test\r\nAccept-Encoding: identity\r\n\r\n"},
    {"both rules, on route", "both.test", "POST /v1/messages", KEY, NULL, REAL},
    {"both rules, no key", "both.test", "POST /v1/files", "A: b"},
    {"both rules, off route", "both.test", "POST /v1/files", KEY, SCOPE},

    {"bearer", "key.test", "GET /", "Authorization: Bearer " FAKE, NULL, "Bearer " REAL "\r"},
    {"unbound host", "open.test", "GET /", KEY, NULL, FAKE},
    {"own key elsewhere", "open.test", "GET /?key=mine", "Authorization: Bearer mine", NULL,
     "mine"},
    {"other field", "key.test", "GET /", "User-Agent: " FAKE, NULL, FAKE},
    {"stored field", "key.test", "GET /", "X-Amz-Meta-Api-Key: " FAKE, NULL, FAKE},
    {"field that is not stored", "key.test", "GET /", "X-Metabase-Apikey: " FAKE, NULL, REAL},
    {"Cloudflare's gateway", "key.test", "GET /", "cf-aig-authorization: Bearer " FAKE, NULL, REAL},
    {"Helicone's gateway", "key.test", "GET /", "Helicone-Auth: Bearer " FAKE, NULL, REAL},
    {"in the query", "key.test", "GET /?key=" FAKE, "A: b", NULL, FAKE},
    {"plain", "key.test", "GET /", KEY, SCOPE, .plain = true},
    {"unbound port", "key.test", "GET /", KEY, SCOPE, .port = 8443},
    {"foreign", "key.test", "GET /", "x_api_key: mine", FOREIGN},
    {"foreign beside ours", "key.test", "GET /", KEY "\r\nAuthorization: Bearer mine", FOREIGN},
    {"foreign around ours", "key.test", "GET /", "Authorization: Bearer mine," FAKE, FOREIGN},
    {"cookie", "key.test", "GET /", "Cookie: session=mine", FOREIGN},
    {"query key", "key.test", "GET /?a=1&%6Bey=mine", KEY, FOREIGN},
    {"query that is no key", "key.test", "GET /?monkey=1&page_token=2", KEY, NULL, REAL},
    {"range", "key.test", "GET /", "Range: bytes=0-1\r\nAccept-Encoding: gzip", NULL,
     "Host: key.test\r\nAccept-Encoding: identity\r\n\r\n"},
};

/* By way of JSON, as the edge gets it. */
static Egress *policy(void)
{
    static const char *const routes[] = {"POST /v1/messages", NULL};
    static const char *const whole[] = {"open.test", "*.wild.test", "key.test", "key.test:8443",
                                        "both.test"};
    static const char *const bound[] = {"key.test", "model.test", "both.test"};
    g_autoptr(Egress) egress = egress_new();
    for (size_t i = 0; i < G_N_ELEMENTS(whole); i++)
        g_assert_true(egress_allow(egress, whole[i], NULL, "test", NULL));
    g_assert_true(egress_allow(egress, "model.test", routes, "test", NULL));
    g_assert_true(egress_allow(egress, "both.test", routes, "test", NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(bound); i++)
        g_assert_true(egress_bind(egress, "KEY", FAKE, bound[i], NULL));
    g_autoptr(json_t) json = egress_to_json(egress);
    return egress_from_json(json, NULL);
}

static void check(const Row *row)
{
    g_test_message("%s", row->name);
    g_autoptr(Egress) egress = policy();
    g_autoptr(GPtrArray) secrets = secret_list_new();
    g_ptr_array_add(secrets, secret_new("KEY", span_of(REAL)));
    g_autoptr(GPtrArray) credentials = broker_credentials(egress, secrets, NULL);

    g_autofree char *text =
        g_strdup_printf("%s HTTP/1.1\r\nHost: %s\r\n%s\r\n\r\n", row->start, row->host, row->field);
    Span in = span_of(text);
    g_auto(HttpHead) request;
    http_head_init(&request);
    g_assert_cmpint(h1_take_request(&(H1Parser){0}, &in, &request), ==, H1_HEAD);
    Endpoint arrival = {.port = row->port ? row->port : 443, .tls = !row->plain};
    host_parse_with_port(span_of(row->sni ? row->sni : row->host), &arrival.host, &(uint16_t){0});

    g_auto(Decision) decision;
    bool allowed = decide_request(egress, NULL, credentials, &arrival, &request, &decision);
    g_assert_cmpstr(allowed ? NULL : refusal_reason(decision.refusal.kind), ==, row->reason);
    if (!allowed) {
        g_assert_cmpstr(decision.refusal.allow, ==, row->sent);
        return;
    }
    g_autoptr(GString) sent = g_string_new(NULL);
    h1_write_request(sent, &request);
    const char *expected = row->sent ? row->sent : "";
    g_assert_nonnull(strstr(sent->str, expected));
    g_assert_cmpint(!strstr(sent->str, REAL), ==, !strstr(expected, REAL));
}

static void test_requests(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        check(&rows[i]);
}

static char *basic(const char *pair)
{
    g_autofree char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));
    return g_strconcat("Authorization: Basic ", encoded, NULL);
}

static void test_basic(void)
{
    static const char *const pairs[][2] = {
        {"x-access-token:" FAKE, "x-access-token:" REAL},
        {FAKE ":", REAL ":"},
        {"a.rather.long.name.of.somebody@example.test:" FAKE,
         "a.rather.long.name.of.somebody@example.test:" REAL},
        {"long-enough-to-be-a-key-of-its-own:" FAKE},
        {FAKE ":long-enough-to-be-a-key-of-its-own"},
        {"me:mine"},
        {""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autofree char *field = basic(pairs[i][0]);
        g_autofree char *sent = pairs[i][1] ? basic(pairs[i][1]) : NULL;
        check(&(Row){pairs[i][0], "key.test", "GET /", field, sent ? NULL : FOREIGN, sent});
    }
}

static void test_unusable_values(void)
{
    static const char *const values[][2] = {
        {"short", "bytes"}, {REAL "\r\nA: b", "line break"}, {REAL " ", "space at one end"}};
    g_autoptr(Egress) egress = policy();
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        g_autoptr(GPtrArray) secrets = secret_list_new();
        g_ptr_array_add(secrets, secret_new("KEY", span_of(values[i][0])));
        g_autoptr(GError) error = NULL;
        g_assert_null(broker_credentials(egress, secrets, &error));
        g_assert_nonnull(strstr(error->message, values[i][1]));
    }
}

static GPtrArray *scrubs_new(void)
{
    GPtrArray *scrubs = g_ptr_array_new_with_free_func((GDestroyNotify)scrub_free);
    g_ptr_array_add(scrubs, scrub_new(span_of(REAL), span_of(FAKE)));
    return scrubs;
}

static void check_every_split(const char *text, const char *expected)
{
    g_autoptr(GPtrArray) scrubs = scrubs_new();
    size_t len = strlen(text);
    for (size_t a = 0; a <= len; a++) {
        for (size_t b = a; b <= len; b++) {
            ScrubStream stream = {0};
            g_autoptr(GString) out = g_string_new(NULL);
            const Span pieces[] = {{text, a}, {text + a, b - a}, {text + b, len - b}};
            for (size_t i = 0; i <= G_N_ELEMENTS(pieces); i++) {
                Span ready = i < G_N_ELEMENTS(pieces)
                                 ? scrub_stream_take(&stream, scrubs, pieces[i])
                                 : scrub_stream_finish(&stream);
                g_string_append_len(out, ready.data, (gssize)ready.len);
            }
            scrub_stream_clear(&stream);
            g_assert_cmpstr(out->str, ==, expected);
        }
    }
}

static void test_scrub(void)
{
    check_every_split("rereal" REAL REAL " real/val", "rereal" FAKE FAKE " real/val");
    check_every_split("?real%2Fvalue%2Breal-value&", "?*************************&");
    check_every_split("\"real\\/value+real-value\"", "\"**********************\"");
    static const char *const pairs[] = {"m:" REAL, "me:" REAL, "mee:" REAL};
    g_autoptr(GPtrArray) scrubs = scrubs_new();
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autofree char *field = basic(pairs[i]);
        g_autoptr(GString) whole = g_string_new(field);
        scrub_text(scrubs, whole);
        check_every_split(field, whole->str);
        gsize len = 0;
        g_autofree guchar *decoded = g_base64_decode(strrchr(whole->str, ' '), &len);
        g_assert_nonnull(memmem(decoded, len, "tandinstandinstandi", strlen(FAKE) - 2));
    }
}

static void test_held_tail(void)
{
    static const struct {
        const char *text;
        size_t held;
    } tails[] = {
        {"data: real\n\n", 0},
        {"some text", 0},
        {"x re", 2},
        /* A right guess and a wrong one look the same from inside. */
        {"x real/v", 6},
        {"x real/w", 6},
    };
    g_autoptr(GPtrArray) scrubs = scrubs_new();
    for (size_t i = 0; i < G_N_ELEMENTS(tails); i++) {
        ScrubStream stream = {0};
        Span text = span_of(tails[i].text);
        g_assert_cmpuint(text.len - scrub_stream_take(&stream, scrubs, text).len, ==,
                         tails[i].held);
        scrub_stream_clear(&stream);
    }
}

static void test_counts_are_bounded(void)
{
    g_autoptr(NetworkCounts) counts = network_counts_new();
    for (int i = 0; i < NETWORK_COUNTS_MAX + 50; i++) {
        g_autofree char *host = g_strdup_printf("h%d.test", i);
        network_counts_add(counts, &(NetworkDecision){host, 0, "host_not_allowed", "no"}, 1);
    }
    g_autoptr(json_t) network = network_counts_to_json(counts);
    json_t *denied = json_object_get(network, "denied");
    g_assert_cmpuint(json_array_size(denied), ==, NETWORK_COUNTS_MAX + 1);
    json_t *others = json_array_get(denied, NETWORK_COUNTS_MAX);
    g_assert_cmpint(json_integer_value(json_object_get(others, "requests")), ==, 50);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/edge/requests", test_requests);
    g_test_add_func("/edge/basic", test_basic);
    g_test_add_func("/edge/unusable-values", test_unusable_values);
    g_test_add_func("/edge/scrub", test_scrub);
    g_test_add_func("/edge/held-tail", test_held_tail);
    g_test_add_func("/edge/counts-are-bounded", test_counts_are_bounded);
    return g_test_run();
}
