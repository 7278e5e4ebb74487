/* A tunnel is an entry of the network policy that lets connections through without the edge reading
 * their bytes. It comes from a tls:// or tcp:// host in `allow`, from --host-port or from
 * --publish. egress.c parses and stores tunnels with this module, which does no I/O. */
#pragma once

#include "base/json.h"
#include "policy/egress/host_pattern.h"

typedef enum {
    TUNNEL_TLS,       /* to a remote host, chosen by the server name in the ClientHello */
    TUNNEL_TCP,       /* to a remote host, chosen by the IP address it has in the sandbox */
    TUNNEL_HOST_PORT, /* from the sandbox's loopback to this machine's */
    TUNNEL_PUBLISH,   /* from this machine's loopback to the sandbox's */
    TUNNEL_KINDS,
} TunnelKind;

typedef struct {
    TunnelKind kind;
    HostPattern target; /* the remote host; for a loopback tunnel, only the sandbox's port */
    uint16_t host_port; /* for a loopback tunnel, the port on this machine */
    char *origin;       /* the setting that asked for the tunnel, for messages */
} Tunnel;

/* Returns "tls", "tcp", "host_port" or "publish". */
const char *tunnel_kind_name(TunnelKind kind);

/* Parses `text`, which is HOST[:PORT] for TUNNEL_TLS, HOST:PORT for TUNNEL_TCP, PORT for
 * TUNNEL_HOST_PORT, and [HOST_PORT:]PORT for TUNNEL_PUBLISH. It leaves tunnel->origin NULL. */
bool tunnel_parse(TunnelKind kind, const char *text, Tunnel *tunnel, GError **error);

/* Returns the shortest text that parses to `tunnel`. */
char *tunnel_print(const Tunnel *tunnel);

json_t *tunnel_to_json(const Tunnel *tunnel);

static inline bool tunnel_is_remote(const Tunnel *tunnel)
{
    return tunnel->kind == TUNNEL_TLS || tunnel->kind == TUNNEL_TCP;
}

/* Whether `tunnel` leads to some host and port that `target` also covers. */
bool tunnel_overlaps(const Tunnel *tunnel, const HostPattern *target);

/* Fails if the two tunnels would need the same port for different purposes. */
bool tunnel_fits_beside(const Tunnel *tunnel, const Tunnel *other, GError **error);
