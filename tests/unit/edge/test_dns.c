#include "edge/front/dns.h"

#define BYTES(text)            \
    {                          \
        text, sizeof(text) - 1 \
    }
#define QUERY "id\1\0\0\1\0\0\0\0\0\0"
#define NAME "\1A\4test\0"
#define A "\0\1\0\1"
#define AAAA "\0\34\0\1"
#define FORMAT_ERROR "id\205\201\0\0\0\0\0\0\0\0"

static const struct {
    const char *label;
    Span query;
    uint32_t address;
    const char *name;
    Span reply;
} rows[] = {
    {"A", BYTES(QUERY NAME A), 0x01020304, "A.test",
     BYTES("id\205\200\0\1\0\1\0\0\0\0" NAME A "\300\14" A "\0\0\0\74\0\4\1\2\3\4")},
    {"AAAA", BYTES(QUERY NAME AAAA), 1, "A.test", BYTES("id\205\200\0\1\0\0\0\0\0\0" NAME AAAA)},
    {"unknown", BYTES(QUERY NAME A), 0, "A.test", BYTES("id\205\203\0\1\0\0\0\0\0\0" NAME A)},
    {"dot and NUL in a label", BYTES(QUERY "\4a.b\0\0" A), 0, "a?b?",
     BYTES("id\205\203\0\1\0\0\0\0\0\0\4a.b\0\0" A)},
    {"pointer", BYTES(QUERY "\300\14" A), 1, NULL, BYTES(FORMAT_ERROR)},
    {"two questions", BYTES("id\1\0\0\2\0\0\0\0\0\0" NAME A NAME A), 1, NULL, BYTES(FORMAT_ERROR)},
    {"a response", BYTES("id\201\0\0\1\0\0\0\0\0\0" NAME A), 1, NULL, BYTES("")},
};

static void test_replies(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_test_message("%s", rows[i].label);
        DnsQuery query;
        for (size_t len = 0; len < rows[i].query.len; len++) {
            g_autofree char *cut = g_memdup2(rows[i].query.data, len);
            g_assert_cmpint(dns_parse_query((Span){cut, len}, &query), !=, DNS_QUESTION);
        }
        bool asks = dns_parse_query(rows[i].query, &query) == DNS_QUESTION;
        g_assert_cmpstr(asks ? query.name : NULL, ==, rows[i].name);
        char reply[DNS_REPLY_BYTES_MAX];
        Span got = {reply, dns_write_reply(&query, rows[i].address, reply)};
        g_assert_cmpuint(got.len, ==, rows[i].reply.len);
        g_assert_cmpint(memcmp(got.data, rows[i].reply.data, got.len), ==, 0);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/dns/replies", test_replies);
    return g_test_run();
}
