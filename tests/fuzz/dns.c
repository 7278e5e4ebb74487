#include "edge/front/dns.h"
#include "fuzz.h"

/* A name is printable, and a reply is never taken for a query. */
void fuzz_one(Span input)
{
    DnsQuery query;
    if (dns_parse_query(input, &query) == DNS_QUESTION)
        for (const char *at = query.name; *at; at++)
            g_assert_true(g_ascii_isgraph(*at));
    char reply[DNS_REPLY_BYTES_MAX];
    size_t len = dns_write_reply(&query, input.len % 2, reply);
    g_assert_cmpint(dns_parse_query((Span){reply, len}, &query), ==, DNS_IGNORE);
}
