/* Parses DNS queries and writes replies (RFC 1035), as far as the sandbox's name server
 * (dns_server.h) needs: one question, and at most one IPv4 address in the answer. Queries come from
 * the sandbox and are untrusted. No I/O, no allocation. */
#pragma once

#include "base/span.h"

#include <stdint.h>

enum {
    DNS_NAME_BYTES_MAX = 255,
    DNS_REPLY_BYTES_MAX = 512,
};

typedef enum {
    DNS_IGNORE,    /* not a query, so it gets no reply */
    DNS_MALFORMED, /* a broken query, or one of an unsupported kind; it gets a format error */
    DNS_QUESTION,
} DnsKind;

typedef struct {
    DnsKind kind;
    Span header; /* this and `question` borrow from the message */
    Span question;
    bool wants_v4; /* the question asks for an A record */
    /* The name that is asked for, with dots between labels. A dot inside a label, and each
     * unprintable byte, becomes '?'. */
    char name[DNS_NAME_BYTES_MAX + 1];
} DnsQuery;

/* Fills in *query from `message`, and returns query->kind. */
DnsKind dns_parse_query(Span message, DnsQuery *query);

/* Writes the reply to `query`, and returns its length, or 0 if none is to be sent. `address` is the
 * name's IPv4 address in host byte order, or 0 to say that the name does not exist. */
size_t dns_write_reply(const DnsQuery *query, uint32_t address, char reply[DNS_REPLY_BYTES_MAX]);
