/* The sandbox's only interface, and the sockets on it that the edge serves. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    uint32_t address; /* IPv4, in host order; or 0 for ::1 */
    uint16_t port;
    bool datagram;
} LoopbackPort;

/* Brings `lo` up, with 198.18.0.0/15 (RFC 2544) beside its usual addresses. */
bool loopback_up(GError **error);

/* *fd is a non-blocking socket that is bound, and listening if it is a stream; or -1 for ::1 where
 * IPv6 is switched off. */
bool loopback_listen(const LoopbackPort *port, int *fd, GError **error);

/* A non-blocking socket that is connected, or on its way; or -1. */
int loopback_connect(const LoopbackPort *port);
