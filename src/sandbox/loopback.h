/* Sets up the loopback interface, which is a sandbox's only network, and opens sockets on it. The
 * listening sockets are made inside the sandbox and passed out to the edge, which accepts on
 * them. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    uint32_t address; /* IPv4, in host order; or 0 for ::1 */
    uint16_t port;
    bool datagram; /* UDP, and not TCP */
} LoopbackPort;

/* Brings `lo` up in the caller's network namespace. Besides its usual addresses it gets all of
 * 198.18.0.0/15 (RFC 2544), for the edge's use. */
bool loopback_up(GError **error);

/* Sets *fd to a non-blocking socket that is bound to `port`, and listening if it is TCP. Where IPv6
 * is switched off, a port on ::1 gives -1 and is no error. */
bool loopback_listen(const LoopbackPort *port, int *fd, GError **error);

/* Returns a non-blocking socket that is connected or still connecting to `port`, or -1. */
int loopback_connect(const LoopbackPort *port);
