/* Parses IP addresses, and classifies them as public or not. The edge uses the class to refuse an
 * allowed host name that resolves to a private, loopback or cloud metadata address, since DNS
 * answers are not trusted. This module does no I/O. */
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
    ADDRESS_LINK_LOCAL, /* includes the metadata services of cloud providers */
    ADDRESS_PUBLIC,
} AddressClass;

/* Classifies `address`. An IPv6 address that embeds an IPv4 address (mapped, NAT64 or 6to4) has the
 * class of the IPv4 address. */
AddressClass address_class(const Address *address);

/* Returns a word for messages, such as "loopback" or "private". */
const char *address_class_name(AddressClass class);

/* Parses an IPv4 or IPv6 address, in only the forms that inet_pton(3) accepts. The port is set to
 * 0. */
bool address_parse(const char *text, Address *address);

/* Parses a destination that the user gives for a proxy, a gateway or --connect-to: a host name, or
 * an IP address with optional brackets. `node` gets the text without the brackets. */
bool address_parse_node(Span text, Host *node);
