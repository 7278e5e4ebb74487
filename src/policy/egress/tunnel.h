/* A grant of connections whose bytes the edge passes on without reading them. Pure. */
#pragma once

#include "base/json.h"
#include "policy/egress/host_pattern.h"

typedef enum {
    TUNNEL_TLS,       /* to a host, judged by the server name in the ClientHello */
    TUNNEL_TCP,       /* to a host, judged by the address that its name has inside */
    TUNNEL_HOST_PORT, /* from the sandbox's loopback to the host's */
    TUNNEL_PUBLISH,   /* from the host's loopback to the sandbox's */
    TUNNEL_KINDS,
} TunnelKind;

typedef struct {
    TunnelKind kind;
    HostPattern target; /* between loopbacks, only the port inside */
    uint16_t host_port; /* between loopbacks, the port outside */
    char *origin;
} Tunnel;

/* "tls", "tcp", "host_port" or "publish". */
const char *tunnel_kind_name(TunnelKind kind);

/* `text` is HOST[:PORT], HOST:PORT, PORT or [HOST_PORT:]PORT, by kind. Sets no origin. */
bool tunnel_parse(TunnelKind kind, const char *text, Tunnel *tunnel, GError **error);

/* The shortest text that parses to it. */
char *tunnel_print(const Tunnel *tunnel);

json_t *tunnel_to_json(const Tunnel *tunnel);

static inline bool tunnel_is_remote(const Tunnel *tunnel)
{
    return tunnel->kind == TUNNEL_TLS || tunnel->kind == TUNNEL_TCP;
}

/* Whether it leads to some host and port that `target` covers too. */
bool tunnel_overlaps(const Tunnel *tunnel, const HostPattern *target);

/* False if the two would need the same port. */
bool tunnel_fits_beside(const Tunnel *tunnel, const Tunnel *other, GError **error);
