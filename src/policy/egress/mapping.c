#include "policy/egress/mapping.h"

#include "base/text.h"
#include "policy/egress/address.h"

static bool parse_fields(Span rest, Mapping *mapping)
{
    Span host, port;
    if (!span_take(&rest, ':', &host) || !span_take(&rest, ':', &port))
        return false;
    const char *colon = memrchr(rest.data, ':', rest.len);
    if (!colon)
        return false;
    Span to_node = {rest.data, (size_t)(colon - rest.data)};
    Span to_port = span_skip(rest, to_node.len + 1);
    return (host.len > 0 || to_node.len > 0) &&
           (host.len == 0 || host_parse(host, &mapping->host) == HOST_NAME) &&
           (port.len == 0 || host_parse_port(port, &mapping->port)) &&
           (to_node.len == 0 || address_parse_node(to_node, &mapping->to_node)) &&
           (to_port.len == 0 || host_parse_port(to_port, &mapping->to_port));
}

bool mapping_parse(const char *text, Mapping *mapping, GError **error)
{
    *mapping = (Mapping){0};
    if (!parse_fields(span_of(text), mapping)) {
        g_autofree char *shown = text_safe(text, TEXT_ONE_LINE);
        return fail(error, "\"%s\" is not HOST:PORT:ADDRESS:PORT, as in db.test:443:127.0.0.1:8443",
                    shown);
    }
    mapping->text = g_strdup(text);
    return true;
}

bool mapping_covers(const Mapping *mapping, const Host *host, uint16_t port)
{
    return (!mapping->host.text[0] || host_equal(&mapping->host, host)) &&
           (!mapping->port || mapping->port == port);
}
