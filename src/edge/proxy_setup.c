#include "edge/proxy_setup.h"

#include "edge/agent/agent_traffic.h"
#include "edge/back/back_h1.h"
#include "edge/back/back_h2.h"
#include "edge/back/resolver.h"
#include "edge/decide/broker.h"
#include "edge/decision_log.h"
#include "edge/intercept/approval_requests.h"
#include "edge/intercept/door.h"
#include "edge/intercept/door_call.h"
#include "edge/intercept/held_call.h"
#include "edge/intercept/mcp_servers.h"
#include "edge/protocol.h"
#include "edge/transport/tls.h"

enum {
    /* Two busy ends wake each other without end; after this many turns, the sockets get theirs. */
    TURNS_PER_POLL = 128,
};

static const ExchangeParts exchange_parts = {
    .h1 = {back_h1_new, back_h1_reuse},
    .h2 = {back_h2_new, back_h2_reuse},
    .intercept_at_door = door_call_new,
    .intercept_elsewhere = held_call_new,
};

static struct event_base *loop_new(void)
{
    struct event_config *config = event_config_new();
    event_config_require_features(config, EV_FEATURE_ET | EV_FEATURE_EARLY_CLOSE);
    event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV);
    event_config_set_max_dispatch_interval(config, NULL, TURNS_PER_POLL, 0);
    struct event_base *base = event_base_new_with_config(config);
    event_config_free(config);
    return base;
}

bool proxy_open(Proxy *proxy, json_t *settings, GError **error)
{
    const char *ca_dir;
    Ca *ca = NULL;
    if (!json_take(settings, error, "{s:s}", "ca_dir", &ca_dir) || !(ca = ca_open(ca_dir, error)))
        return false;
    proxy->tls = tls_new(ca);
    return proxy_open_loop(proxy, error);
}

bool proxy_open_loop(Proxy *proxy, GError **error)
{
    if (!(proxy->base = loop_new()))
        return fail_errno(error, "cannot make an event loop");
    proxy->resolver = resolver_new(proxy->base, RESOLVE_EXACT);
    proxy->parent_resolver = resolver_new(proxy->base, RESOLVE_SEARCH);
    return true;
}

static bool trust_upstream_cas(Tls *tls, json_t *files, GError **error)
{
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *path, *pem;
        if (!json_take(json_array_get(files, i), error, "{s:s, s:s}", "path", &path, "pem", &pem) ||
            !tls_trust(tls, path, pem, error))
            return false;
    }
    return true;
}

bool proxy_configure(Proxy *proxy, json_t *settings, const GPtrArray *secrets, GError **error)
{
    json_t *egress, *upstream_cas;
    if (!json_take(settings, error, "{s:o, s:o}", "egress", &egress, "upstream_cas", &upstream_cas))
        return false;
    proxy->exchange_parts = &exchange_parts;
    proxy->secrets = secrets;
    proxy->takes_rules = json_is_true(json_object_get(settings, "takes_rules"));
    proxy->egress = egress_from_json(egress, error);
    proxy->credentials = proxy->egress ? broker_credentials(proxy->egress, secrets, error) : NULL;
    if (!proxy->credentials || !door_init(proxy, json_object_get(settings, "access"), error) ||
        !agent_traffic_init(proxy, json_object_get(settings, "agent"),
                            json_object_get(settings, "usage"), error))
        return false;
    proxy->log = decision_log_new(proxy, EDGE_FD_LOG, EDGE_FD_CHANNEL, secrets);
    proxy->approvals = json_is_true(json_object_get(settings, "has_approvals"))
                           ? approval_requests_new(proxy)
                           : NULL;
    return (proxy->asks = egress_from_json(json_object_get(settings, "asks"), error)) &&
           mcp_servers_init(proxy, json_object_get(settings, "mcp"), error) &&
           trust_upstream_cas(proxy->tls, upstream_cas, error);
}
