/* Which IP addresses are on the public Internet. Pure. */
#pragma once

#include "http/host.h"

#include <netinet/in.h>
#include <stdbool.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

typedef enum {
    ADDRESS_RESERVED,
    ADDRESS_LOOPBACK,
    ADDRESS_PRIVATE,
    ADDRESS_LINK_LOCAL, /* with the clouds' metadata services */
    ADDRESS_PUBLIC,
} AddressClass;

/* An IPv6 address that carries an IPv4 one (mapped, NAT64, 6to4) has the class of the latter. */
AddressClass address_class(const Address *address);

/* "loopback", "private" and so on. */
const char *address_class_name(AddressClass class);

/* Only the forms of inet_pton(3). The port is 0. */
bool address_parse(const char *text, Address *address);

/* A name or such an address, which may stand in brackets: what an operator may point the edge at.
 */
bool address_parse_node(Span text, Host *node);
