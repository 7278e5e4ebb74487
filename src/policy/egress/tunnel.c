#include "policy/egress/tunnel.h"

#include "base/text.h"

const char *tunnel_kind_name(TunnelKind kind)
{
    static const char *const names[TUNNEL_KINDS] = {"tls", "tcp", "host_port", "publish"};
    return names[kind];
}

static bool parse_ports(const char *text, Tunnel *tunnel, GError **error)
{
    const char *colon = tunnel->kind == TUNNEL_PUBLISH ? strchr(text, ':') : NULL;
    Span outer = colon ? (Span){text, (size_t)(colon - text)} : span_of(text);
    if (host_parse_port(outer, &tunnel->host_port) &&
        host_parse_port(span_of(colon ? colon + 1 : text), &tunnel->target.port))
        return true;
    g_autofree char *shown = text_safe(text, TEXT_ONE_LINE);
    return fail(error, "\"%s\" is not %s from 1 to 65535; the address is always loopback", shown,
                tunnel->kind == TUNNEL_PUBLISH ? "PORT or HOST_PORT:PORT, with ports" : "a port");
}

bool tunnel_parse(TunnelKind kind, const char *text, Tunnel *tunnel, GError **error)
{
    *tunnel = (Tunnel){.kind = kind};
    if (!tunnel_is_remote(tunnel))
        return parse_ports(text, tunnel, error);
    if (!host_pattern_parse(text, &tunnel->target, error))
        return false;
    if (kind == TUNNEL_TCP && tunnel->target.subdomains)
        return fail(error, "raw TCP does not say which host it is for, so it takes no wildcard");
    return kind != TUNNEL_TCP || strchr(text, ':') ||
           fail(error, "raw TCP has no default port; write %s:PORT", tunnel->target.host.text);
}

char *tunnel_print(const Tunnel *tunnel)
{
    const HostPattern *target = &tunnel->target;
    if (tunnel->kind == TUNNEL_TLS)
        return host_pattern_print(target);
    if (tunnel->kind == TUNNEL_TCP)
        return g_strdup_printf("%s:%u", target->host.text, target->port);
    return tunnel->host_port == target->port
               ? g_strdup_printf("%u", target->port)
               : g_strdup_printf("%u:%u", tunnel->host_port, target->port);
}

bool tunnel_overlaps(const Tunnel *tunnel, const HostPattern *target)
{
    const HostPattern *own = &tunnel->target;
    if (!tunnel_is_remote(tunnel) || own->port != target->port)
        return false;
    if (host_equal(&own->host, &target->host))
        return own->subdomains == target->subdomains;
    return host_pattern_covers(own, &target->host) || host_pattern_covers(target, &own->host);
}

bool tunnel_fits_beside(const Tunnel *tunnel, const Tunnel *other, GError **error)
{
    if (tunnel_is_remote(tunnel) || tunnel_is_remote(other))
        return true;
    bool same_inside = tunnel->target.port == other->target.port;
    if (tunnel->kind != other->kind && same_inside)
        return fail(error,
                    "the sandbox's port %u cannot be used by both --host-port and --publish (%s)",
                    tunnel->target.port, other->origin);
    if (tunnel->kind == other->kind && tunnel->host_port == other->host_port && !same_inside)
        return fail(
            error,
            "port %u of the host already leads to port %u in the sandbox (%s); choose another",
            other->host_port, other->target.port, other->origin);
    return true;
}

json_t *tunnel_to_json(const Tunnel *tunnel)
{
    g_autofree char *target = tunnel_print(tunnel);
    return json_pack("{s:s, s:s, s:o}", "kind", tunnel_kind_name(tunnel->kind), "target", target,
                     "origin", json_text(tunnel->origin));
}
