/* Parses and matches one --connect-to setting, which makes the edge connect to another address when
 * a run asks for a host. Only the user can give this setting, so the address may be a private one.
 * egress.c is the only caller. This module does no I/O. */
#pragma once

#include "base/error.h"
#include "http/host.h"

/* As in curl, an empty `host` or a zero `port` matches any, and an empty `to_node` or a zero
 * `to_port` keeps what the run asked for. */
typedef struct {
    char *text; /* the setting as it was written */
    Host host;
    uint16_t port;
    Host to_node; /* a name or an address */
    uint16_t to_port;
} Mapping;

/* Parses HOST:PORT:ADDRESS:PORT. On success the caller frees mapping->text. */
bool mapping_parse(const char *text, Mapping *mapping, GError **error);

/* Whether the mapping applies to a connection to `host` and `port`. */
bool mapping_covers(const Mapping *mapping, const Host *host, uint16_t port);
