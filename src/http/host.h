/* Parses host names into one canonical form, so that the policy and the edge can compare them byte
 * for byte, and no other spelling gets past a rule. Input is untrusted. No I/O, no allocation. */
#pragma once

#include "base/span.h"

#include <stdint.h>

enum {
    HOST_MAX = 253,
    HOST_LABEL_MAX = 63,
    PORT_HTTP = 80,
    PORT_HTTPS = 443,
};

typedef enum {
    HOST_INVALID,
    HOST_ADDRESS, /* an IP address in any spelling, such as 0x7f.1 or [::1] */
    HOST_NAME,
} HostKind;

/* A canonical host name: lower-case labels of letters, digits, '-' and '_', with no final dot. */
typedef struct {
    char text[HOST_MAX + 1];
} Host;

/* Says what `text` is. *host gets the canonical name for HOST_NAME, and is otherwise empty. */
HostKind host_parse(Span text, Host *host);

/* Parses HOST[:PORT], and treats HOST as host_parse() does. *port is 0 if no port is given. */
HostKind host_parse_with_port(Span text, Host *host, uint16_t *port);

/* Parses a port. False unless `text` is a number from 1 to 65535, in decimal digits alone. */
bool host_parse_port(Span text, uint16_t *port);

static inline bool host_equal(const Host *a, const Host *b)
{
    return strcmp(a->text, b->text) == 0;
}
