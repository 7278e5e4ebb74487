/* One --connect-to: where the operator sends the connections for a host. Pure. */
#pragma once

#include "base/error.h"
#include "http/host.h"

/* As in curl, an empty host or a zero port matches any on the left, and is kept on the right. */
typedef struct {
    char *text;
    Host host;
    uint16_t port;
    Host to_node; /* a name or an address */
    uint16_t to_port;
} Mapping;

/* HOST:PORT:ADDRESS:PORT. The caller frees `text`. */
bool mapping_parse(const char *text, Mapping *mapping, GError **error);

bool mapping_covers(const Mapping *mapping, const Host *host, uint16_t port);
