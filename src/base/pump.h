/* Carries bytes both ways between two connections, with one small buffer for each way. */
#pragma once

#include "base/meanwhile.h"
#include "base/span.h"

#include <sys/types.h>

typedef struct {
    int fd;
    Span waiting; /* bytes that have been read from it already */
    /* As recv(2) and send(2) that do not wait. With none, `fd` is a plain socket. */
    ssize_t (*receive)(void *data, char *bytes, size_t room);
    ssize_t (*send)(void *data, const char *bytes, size_t len);
    void *data;
} PumpEnd;

/* Returns once either has ended and all that it sent is passed on, or `meanwhile` says so. That may
 * be NULL, and is asked about once a second. */
void pump_run(PumpEnd one, PumpEnd other, const Meanwhile *meanwhile);
