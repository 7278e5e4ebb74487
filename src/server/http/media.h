/* Serves what a run made, so that a browser shows it and runs nothing. */
#pragma once

#include "server/http/call.h"

typedef struct {
    const char *name;
    const char *type; /* from artifact_type() */
    uint64_t bytes;
    /* Appends at least one byte, from `offset` on; false if it cannot. */
    bool (*read)(void *data, uint64_t offset, GString *piece);
    void (*free)(void *data);
    void *data;
} Media;

/* The whole, or the one Range that the call asks for. Takes `data`. Returns what the handler is to.
 */
json_t *media_send(Call *call, Media media, GError **error);
