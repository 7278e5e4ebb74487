/* Reads the server name (SNI) from a TLS ClientHello (RFC 8446 sections 4.1.2 and 5.1, RFC 6066
 * section 3). front/inbound.c uses the name to decide whether a connection from the sandbox is
 * passed to its server still encrypted. Input is untrusted. No I/O, no allocation.
 *
 * That server will read the same bytes, so a hello in which it could find another name is
 * invalid. */
#pragma once

#include "http/host.h"

enum {
    HELLO_BYTES_MAX = 16 * 1024, /* with the headers of its records */
    HELLO_RECORDS_MAX = 64,
};

typedef enum {
    HELLO_INVALID,
    HELLO_NEED_MORE, /* never for HELLO_BYTES_MAX bytes or more */
    HELLO_WHOLE,
} HelloResult;

/* Parses `in`, which is all that the client has sent so far. *name is set to the server name, and
 * is empty unless the result is HELLO_WHOLE and the hello has a host name. */
HelloResult client_hello_read(Span in, Host *name);
