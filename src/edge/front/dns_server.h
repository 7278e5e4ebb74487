/* The sandbox's name server. It answers from the policy alone and never forwards a query, so a name
 * that is not allowed does not leave the machine. */
#pragma once

#include "edge/front/dns.h"
#include "edge/proxy.h"
#include "edge/transport/wire.h"

/* The reply's length, or 0 if there is to be none. */
size_t dns_server_answer(Proxy *proxy, Span message, char reply[DNS_REPLY_BYTES_MAX]);

/* DNS over TCP (RFC 7766). Takes `wire`. */
void dns_server_serve(Proxy *proxy, Wire *wire);
