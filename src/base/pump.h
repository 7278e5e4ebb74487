/* Copies bytes in both directions between two connections until one of them closes, as a tunnel
 * does. It does not look at the bytes, and has one small buffer for each direction. */
#pragma once

#include "base/meanwhile.h"
#include "base/span.h"

#include <sys/types.h>

typedef struct {
    int fd;
    Span waiting; /* bytes already read from this end, which are sent to the other first */
    /* Non-blocking replacements for recv(2) and send(2), such as for TLS, which are given `data`.
     * If they are NULL, `fd` is used as a plain socket. */
    ssize_t (*receive)(void *data, char *bytes, size_t room);
    ssize_t (*send)(void *data, const char *bytes, size_t len);
    void *data;
} PumpEnd;

/* Returns once either end has closed and all that it sent has been passed on, or once `meanwhile`
 * returns false. `meanwhile` is called about once a second, and may be NULL. */
void pump_run(PumpEnd one, PumpEnd other, const Meanwhile *meanwhile);
