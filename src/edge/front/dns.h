/* The little of DNS (RFC 1035) that the stub speaks. Input is untrusted. No I/O, no allocation. */
#pragma once

#include "base/span.h"

#include <stdint.h>

enum {
    DNS_NAME_BYTES_MAX = 255,
    DNS_REPLY_BYTES_MAX = 512,
};

typedef enum {
    DNS_IGNORE,    /* not a query, so it gets no reply */
    DNS_MALFORMED, /* or of a kind that the stub does not answer */
    DNS_QUESTION,
} DnsKind;

typedef struct {
    DnsKind kind;
    Span header; /* these two borrow from the message */
    Span question;
    bool wants_v4;
    /* With dots between labels. A dot inside a label, and each unprintable byte, is '?'. */
    char name[DNS_NAME_BYTES_MAX + 1];
} DnsQuery;

DnsKind dns_parse_query(Span message, DnsQuery *query);

/* `address` is IPv4 in host order, or 0 if the name does not exist. Returns the reply's length. */
size_t dns_write_reply(const DnsQuery *query, uint32_t address, char reply[DNS_REPLY_BYTES_MAX]);
