/* The server name in a TLS ClientHello (RFC 8446 sections 4.1.2 and 5.1, RFC 6066 section 3).
 * Input is untrusted. No I/O, no allocation.
 *
 * The server will read the same bytes, so whatever it could take for another name is refused. */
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

/* `in` is all that the client has sent. *name is empty unless a whole hello has a host name. */
HelloResult client_hello_read(Span in, Host *name);
