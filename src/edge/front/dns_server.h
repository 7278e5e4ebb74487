/* The DNS server that programs in the sandbox use. It answers an allowed name with a local address
 * on which the edge listens, and answers that any other name does not exist, which it logs. `proxy`
 * is the edge's state. It never forwards a query, so a name that is not allowed does not leave the
 * machine. listeners.c calls it. Queries are untrusted. */
#pragma once

#include "edge/front/dns.h"
#include "edge/proxy.h"
#include "edge/transport/wire.h"

/* Writes the reply to the query in `message`. Returns its length, or 0 if none is to be sent. */
size_t dns_server_answer(Proxy *proxy, Span message, char reply[DNS_REPLY_BYTES_MAX]);

/* Serves DNS over TCP (RFC 7766) on a new connection. Takes ownership of `wire`, its socket. */
void dns_server_serve(Proxy *proxy, Wire *wire);
