#include "server/http/outbound.h"

#include "policy/egress/host_pattern.h"

HttpsReply outbound_send(const Server *server, const char *url, const char *const *fields,
                         const char *body)
{
    g_auto(NetSettings) net = {0};
    g_auto(GStrv) parts = g_strsplit(url, "/", 4);
    HostPattern place;
    if (!g_str_has_prefix(url, "https://") || !host_pattern_parse(parts[2], &place, NULL) ||
        !net_settings_init(&net, server->forge.settings, server->dir, NULL))
        return (HttpsReply){.problem = "the service's URL is not valid, or the server's connect_to "
                                       "or upstream_ca setting is wrong"};
    return https_send(&net, &(HttpsRequest){&place.host, place.port, body ? "POST" : "GET", url,
                                            fields, body, OUTBOUND_SECONDS, OUTBOUND_BYTES_MAX});
}
