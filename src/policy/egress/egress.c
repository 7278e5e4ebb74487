#include "policy/egress/egress.h"

#include "policy/egress/mapping.h"
#include "policy/egress/route.h"

struct Egress {
    Locked *locked;
    GArray *rules;
    GArray *bindings;
    GArray *mappings;
    GArray *tunnels;
    GArray *gateways;
    ParentProxies proxies;
    GArray *ports; /* of uint16_t, each once */
};

static void clear_rule(void *entry)
{
    EgressRule *rule = entry;
    g_strfreev(rule->routes);
    g_free(rule->origin);
}

static void clear_binding(void *entry)
{
    EgressBinding *binding = entry;
    g_free(binding->name);
    g_free(binding->placeholder);
    g_strfreev(binding->read_routes);
}

static void clear_mapping(void *entry)
{
    g_free(((Mapping *)entry)->text);
}

static void clear_tunnel(void *entry)
{
    g_free(((Tunnel *)entry)->origin);
}

static void clear_gateway(void *entry)
{
    EgressGateway *gateway = entry;
    g_strfreev(gateway->headers);
    g_free(gateway->origin);
}

static GArray *list_new(guint size, GDestroyNotify clear)
{
    GArray *list = g_array_new(FALSE, FALSE, size);
    g_array_set_clear_func(list, clear);
    return list;
}

static bool has_room(const GArray *list, const char *what, GError **error)
{
    return list->len < EGRESS_ENTRIES_MAX ||
           fail(error, "a run can have at most %d %s", EGRESS_ENTRIES_MAX, what);
}

Egress *egress_new(void)
{
    Egress *egress = g_new0(Egress, 1);
    egress->locked = locked_new();
    egress->rules = list_new(sizeof(EgressRule), clear_rule);
    egress->bindings = list_new(sizeof(EgressBinding), clear_binding);
    egress->mappings = list_new(sizeof(Mapping), clear_mapping);
    /* With room for all, so that a tunnel stays in its place when a later one is added. */
    egress->tunnels = g_array_sized_new(FALSE, FALSE, sizeof(Tunnel), EGRESS_TUNNELS_MAX);
    g_array_set_clear_func(egress->tunnels, clear_tunnel);
    egress->gateways = list_new(sizeof(EgressGateway), clear_gateway);
    egress->ports = list_new(sizeof(uint16_t), NULL);
    return egress;
}

void egress_free(Egress *egress)
{
    if (!egress)
        return;
    locked_free(egress->locked);
    g_array_unref(egress->rules);
    g_array_unref(egress->bindings);
    g_array_unref(egress->mappings);
    g_array_unref(egress->tunnels);
    g_array_unref(egress->gateways);
    parent_proxies_clear(&egress->proxies);
    g_array_unref(egress->ports);
    g_free(egress);
}

/* The list is kept sorted, since JSON does not keep the order in which rules and tunnels came. */
static bool add_port(Egress *egress, uint16_t port, GError **error)
{
    guint at = 0;
    while (at < egress->ports->len && egress_web_port(egress, at) < port)
        at++;
    if (egress_web_port(egress, at) == port)
        return true;
    if (egress->ports->len == EGRESS_PORTS_MAX)
        return fail(error, "a run can have at most %d different ports", EGRESS_PORTS_MAX);
    g_array_insert_val(egress->ports, at, port);
    return true;
}

static bool add_rule(Egress *egress, const char *target, const char *const *routes,
                     const char *origin, GError **error)
{
    EgressRule rule = {0};
    for (const char *const *route = routes; route && *route; route++)
        if (!route_check(*route, error))
            return false;
    if (!has_room(egress->rules, "allowed hosts", error) ||
        !host_pattern_parse(target, &rule.target, error) ||
        !add_port(egress, rule.target.port, error))
        return false;
    rule.routes = g_strdupv((char **)routes);
    rule.origin = g_strdup(origin);
    g_array_append_val(egress->rules, rule);
    return true;
}

static EgressRule *last_rule(Egress *egress)
{
    return &g_array_index(egress->rules, EgressRule, egress->rules->len - 1);
}

static bool refuse_overlap(const Tunnel *tunnel, const char *what, const char *whose,
                           GError **error)
{
    g_autofree char *target = tunnel_print(tunnel);
    return fail(error,
                "%s is passed through unread (%s), so it cannot also have %s (%s), for which the "
                "edge must read the requests; remove one of the two",
                target, tunnel->origin, what, whose);
}

/* Routes and credentials need an edge that reads the requests. */
static bool check_tunnel(const Egress *egress, const Tunnel *tunnel, GError **error)
{
    for (guint i = 0; i < egress->rules->len; i++) {
        const EgressRule *rule = &g_array_index(egress->rules, EgressRule, i);
        if (rule->routes && !rule->read_only && tunnel_overlaps(tunnel, &rule->target))
            return refuse_overlap(tunnel, "routes", rule->origin, error);
    }
    const EgressBinding *binding;
    for (unsigned i = 0; (binding = egress_binding(egress, i)); i++)
        if (tunnel_overlaps(tunnel, &binding->target))
            return refuse_overlap(tunnel, "a credential", binding->name, error);
    return true;
}

static bool check_tunnels(const Egress *egress, GError **error)
{
    for (guint i = 0; i < egress->tunnels->len; i++)
        if (!check_tunnel(egress, egress_tunnel(egress, i), error))
            return false;
    return true;
}

bool egress_allow(Egress *egress, const char *target, const char *const *routes, const char *origin,
                  GError **error)
{
    return add_rule(egress, target, routes, origin, error) &&
           (!routes || check_tunnels(egress, error));
}

bool egress_allow_reading(Egress *egress, const char *target, const char *const *routes,
                          const char *origin, GError **error)
{
    if (!add_rule(egress, target, routes, origin, error))
        return false;
    last_rule(egress)->read_only = true;
    return true;
}

bool egress_allow_locked(Egress *egress, const char *target, const UrlLayout *layout,
                         const char *origin, GError **error)
{
    if (!layout)
        return fail_internal(
            error,
            "the network policy limits %s to locked packages, but names no known kind of registry",
            target);
    if (!egress_allow_reading(egress, target, NULL, origin, error))
        return false;
    last_rule(egress)->locked = layout;
    return true;
}

Locked *egress_locked(const Egress *egress)
{
    return egress->locked;
}

bool egress_bind(Egress *egress, const char *name, const char *placeholder, const char *target,
                 GError **error)
{
    EgressBinding binding = {0};
    if (!has_room(egress->bindings, "credential bindings", error) ||
        !host_pattern_parse(target, &binding.target, error))
        return false;
    if (!*placeholder)
        return fail(error, "the credential %s is empty", name);
    if (binding.target.port == PORT_HTTP)
        return fail(error, "the credential %s would go to port 80, but is only ever sent over TLS",
                    name);
    binding.name = g_strdup(name);
    binding.placeholder = g_strdup(placeholder);
    g_array_append_val(egress->bindings, binding);
    return check_tunnels(egress, error);
}

bool egress_limit_last_binding(Egress *egress, char *const *routes, GError **error)
{
    for (char *const *route = routes; *route; route++)
        if (!route_check(*route, error))
            return false;
    g_array_index(egress->bindings, EgressBinding, egress->bindings->len - 1).read_routes =
        g_strdupv((char **)routes);
    return true;
}

bool egress_add_tunnel(Egress *egress, TunnelKind kind, const char *text, const char *origin,
                       GError **error)
{
    Tunnel tunnel;
    if (!tunnel_parse(kind, text, &tunnel, error))
        return false;
    if (egress->tunnels->len == EGRESS_TUNNELS_MAX)
        return fail(error, "a run can have at most %d tunnels", EGRESS_TUNNELS_MAX);
    for (guint i = 0; i < egress->tunnels->len; i++)
        if (!tunnel_fits_beside(&tunnel, egress_tunnel(egress, i), error))
            return false;
    if (kind == TUNNEL_TLS && !add_port(egress, tunnel.target.port, error))
        return false;
    tunnel.origin = g_strdup(origin);
    g_array_append_val(egress->tunnels, tunnel);
    return check_tunnel(egress, &tunnel, error);
}

static bool check_proxy(const Egress *egress, Scheme scheme, const HostPattern *target,
                        GError **error)
{
    const ParentProxy *parent = egress_next_hop(egress, scheme, &target->host, target->port).parent;
    return !parent || !parent->problem || fail(error, "%s", parent->problem);
}

bool egress_use_proxies(Egress *egress, char **env, GPtrArray *logins, GError **error)
{
    parent_proxies_read(&egress->proxies, env, logins);
    return egress_check_proxies(egress, error);
}

bool egress_check_proxies(const Egress *egress, GError **error)
{
    for (guint i = 0; i < egress->rules->len; i++) {
        const HostPattern *target = &g_array_index(egress->rules, EgressRule, i).target;
        if (!check_proxy(egress, target->port == PORT_HTTP ? SCHEME_HTTP : SCHEME_TLS, target,
                         error))
            return false;
    }
    const Tunnel *tunnel;
    for (unsigned i = 0; (tunnel = egress_tunnel(egress, i)); i++)
        if (tunnel_is_remote(tunnel) &&
            !check_proxy(egress, tunnel->kind == TUNNEL_TLS ? SCHEME_TLS : SCHEME_TCP,
                         &tunnel->target, error))
            return false;
    return true;
}

bool egress_connect_to(Egress *egress, const char *mapping, GError **error)
{
    Mapping parsed;
    if (!has_room(egress->mappings, "mapped hosts", error) ||
        !mapping_parse(mapping, &parsed, error))
        return false;
    g_array_append_val(egress->mappings, parsed);
    return true;
}

bool egress_add_gateway(Egress *egress, const char *url, char **headers, const char *origin,
                        GError **error)
{
    EgressGateway gateway;
    if (!has_room(egress->gateways, "gateways", error) || !base_url_parse(url, &gateway.url, error))
        return false;
    gateway.headers = g_strdupv(headers);
    gateway.origin = g_strdup(origin);
    g_array_append_val(egress->gateways, gateway);
    return true;
}

const EgressGateway *egress_gateway(const Egress *egress, unsigned index)
{
    return index < egress->gateways->len ? &g_array_index(egress->gateways, EgressGateway, index)
                                         : NULL;
}

const BaseUrl *egress_gateway_at(const Egress *egress, const Host *host, uint16_t port)
{
    const EgressGateway *gateway;
    for (unsigned i = 0; (gateway = egress_gateway(egress, i)); i++)
        if (base_url_is_at(&gateway->url, host, port))
            return &gateway->url;
    return NULL;
}

char *egress_header_label(const BaseUrl *url, const char *header)
{
    g_autofree char *text = base_url_print(url);
    return g_strdup_printf("the header %s for %s", header, text);
}

const Tunnel *egress_tunnel(const Egress *egress, unsigned index)
{
    return index < egress->tunnels->len ? &g_array_index(egress->tunnels, Tunnel, index) : NULL;
}

bool egress_has_remote_tunnel(const Egress *egress)
{
    for (guint i = 0; i < egress->tunnels->len; i++)
        if (tunnel_is_remote(egress_tunnel(egress, i)))
            return true;
    return false;
}

const EgressRule *egress_rule(const Egress *egress, unsigned index)
{
    return index < egress->rules->len ? &g_array_index(egress->rules, EgressRule, index) : NULL;
}

uint16_t egress_web_port(const Egress *egress, unsigned index)
{
    return index < egress->ports->len ? g_array_index(egress->ports, uint16_t, index) : 0;
}

const Tunnel *egress_tls_tunnel(const Egress *egress, const Host *host, uint16_t port)
{
    const Tunnel *tunnel;
    for (unsigned i = 0; (tunnel = egress_tunnel(egress, i)); i++)
        if (tunnel->kind == TUNNEL_TLS && tunnel->target.port == port &&
            (!host || host_pattern_covers(&tunnel->target, host)))
            break;
    return tunnel;
}

bool egress_has_host(const Egress *egress, const Host *host)
{
    for (guint i = 0; i < egress->rules->len; i++)
        if (host_pattern_covers(&g_array_index(egress->rules, EgressRule, i).target, host))
            return true;
    const Tunnel *tunnel;
    for (unsigned i = 0; (tunnel = egress_tunnel(egress, i)); i++)
        if (tunnel_is_remote(tunnel) && host_pattern_covers(&tunnel->target, host))
            return true;
    return false;
}

static void match_reading(const EgressRule *rule, Span method, Span path, EgressMatch *match)
{
    if (rule->locked) {
        match->locked = rule->locked;
        return;
    }
    match->read_only = true;
    match->readable |= !rule->routes && (span_is(method, "GET") || span_is(method, "HEAD"));
    for (char **route = rule->routes; route && *route && !match->readable; route++)
        match->readable = route_matches(*route, method, path);
}

EgressMatch egress_match(const Egress *egress, const Host *host, uint16_t port, Span method,
                         Span path)
{
    EgressMatch match = {0};
    for (guint i = 0; i < egress->rules->len; i++) {
        const EgressRule *rule = &g_array_index(egress->rules, EgressRule, i);
        if (rule->target.port != port || !host_pattern_covers(&rule->target, host))
            continue;
        if (rule->read_only) {
            match_reading(rule, method, path, &match);
            continue;
        }
        match.whole |= !rule->routes;
        match.narrowed |= rule->routes != NULL;
        for (char **route = rule->routes; route && *route && !match.on_route; route++)
            match.on_route = route_matches(*route, method, path);
    }
    return match;
}

const EgressBinding *egress_binding(const Egress *egress, unsigned index)
{
    return index < egress->bindings->len ? &g_array_index(egress->bindings, EgressBinding, index)
                                         : NULL;
}

EgressNextHop egress_next_hop(const Egress *egress, Scheme scheme, const Host *host, uint16_t port)
{
    const BaseUrl *gateway = egress_gateway_at(egress, host, port);
    if (gateway && gateway->has_alias) {
        scheme = gateway->tls ? SCHEME_TLS : SCHEME_HTTP;
        host = &gateway->node;
        port = gateway->port;
        if (gateway->is_address || gateway->is_loopback)
            return (EgressNextHop){host->text, port, true};
    }
    for (guint i = 0; i < egress->mappings->len; i++) {
        const Mapping *mapping = &g_array_index(egress->mappings, Mapping, i);
        if (mapping_covers(mapping, host, port))
            return (EgressNextHop){mapping->to_node.text[0] ? mapping->to_node.text : host->text,
                                   mapping->to_port ? mapping->to_port : port, true};
    }
    const ParentProxy *parent = parent_proxies_choose(&egress->proxies, scheme, host, port);
    return parent ? (EgressNextHop){parent->node.text, parent->port, true, parent}
                  : (EgressNextHop){host->text, port, gateway != NULL};
}

static json_t *target_to_json(const HostPattern *target)
{
    g_autofree char *text = host_pattern_print(target);
    return json_string(text);
}

/* NULL if there are none. */
static json_t *gateways_to_json(const Egress *egress)
{
    json_t *list = egress->gateways->len > 0 ? json_array() : NULL;
    const EgressGateway *gateway;
    for (unsigned i = 0; (gateway = egress_gateway(egress, i)); i++) {
        g_autofree char *url = base_url_print(&gateway->url);
        json_array_append_new(list, json_pack("{s:s, s:o, s:o}", "url", url, "headers",
                                              json_from_strv((const char *const *)gateway->headers),
                                              "origin", json_text(gateway->origin)));
    }
    return list;
}

static json_t *binding_to_json(const EgressBinding *binding)
{
    const char *const *routes = (const char *const *)binding->read_routes;
    return json_pack("{s:o, s:o, s:o, s:o*}", "name", json_text(binding->name), "placeholder",
                     json_text(binding->placeholder), "target", target_to_json(&binding->target),
                     "read_routes", routes ? json_from_strv(routes) : NULL);
}

json_t *egress_to_json(const Egress *egress)
{
    json_t *rules = json_array();
    json_t *bindings = json_array();
    json_t *mappings = json_array();
    for (guint i = 0; i < egress->rules->len; i++) {
        const EgressRule *rule = &g_array_index(egress->rules, EgressRule, i);
        json_t *routes = rule->routes ? json_from_strv((const char *const *)rule->routes) : NULL;
        json_array_append_new(rules,
                              json_pack("{s:o, s:o*, s:o}", "target", target_to_json(&rule->target),
                                        "routes", routes, "origin", json_text(rule->origin)));
        if (rule->read_only)
            json_object_set_new(json_array_get(rules, i), "read_only", json_true());
        if (rule->locked)
            json_object_set_new(json_array_get(rules, i), "locked",
                                json_string(url_layout_name(rule->locked)));
    }
    const EgressBinding *binding;
    for (unsigned i = 0; (binding = egress_binding(egress, i)); i++)
        json_array_append_new(bindings, binding_to_json(binding));
    for (guint i = 0; i < egress->mappings->len; i++)
        json_array_append_new(mappings,
                              json_text(g_array_index(egress->mappings, Mapping, i).text));
    json_t *tunnels = json_array();
    for (guint i = 0; i < egress->tunnels->len; i++)
        json_array_append_new(tunnels, tunnel_to_json(egress_tunnel(egress, i)));
    const char *locked = locked_lines(egress->locked);
    return json_pack("{s:o, s:o, s:o, s:o, s:o*, s:s*, s:o*}", "allow", rules, "credentials",
                     bindings, "connect_to", mappings, "tunnels", tunnels, "proxies",
                     parent_proxies_to_json(&egress->proxies), "locked_packages",
                     *locked ? locked : NULL, "gateways", gateways_to_json(egress));
}

static bool rule_from_json(Egress *egress, json_t *json, GError **error)
{
    const char *target, *origin;
    json_t *listed = NULL;
    int read_only = false;
    const char *locked = NULL;
    if (!json_take(json, error, "{s:s, s?o, s:s, s?b, s?s !}", "target", &target, "routes", &listed,
                   "origin", &origin, "read_only", &read_only, "locked", &locked))
        return false;
    if (locked)
        return egress_allow_locked(egress, target, url_layout_named(locked), origin, error);
    g_auto(GStrv) routes = listed ? json_to_strv(listed) : NULL;
    return (read_only ? egress_allow_reading
                      : egress_allow)(egress, target, (const char *const *)routes, origin, error);
}

static bool binding_from_json(Egress *egress, json_t *json, GError **error)
{
    const char *name, *placeholder, *target;
    json_t *listed = NULL;
    if (!json_take(json, error, "{s:s, s:s, s:s, s?o !}", "name", &name, "placeholder",
                   &placeholder, "target", &target, "read_routes", &listed) ||
        !egress_bind(egress, name, placeholder, target, error))
        return false;
    g_auto(GStrv) routes = listed ? json_to_strv(listed) : NULL;
    return !routes || egress_limit_last_binding(egress, routes, error);
}

static bool mapping_from_json(Egress *egress, json_t *json, GError **error)
{
    const char *mapping;
    return json_take(json, error, "s", &mapping) && egress_connect_to(egress, mapping, error);
}

static bool tunnel_from_json(Egress *egress, json_t *json, GError **error)
{
    const char *name, *target, *origin;
    if (!json_take(json, error, "{s:s, s:s, s:s !}", "kind", &name, "target", &target, "origin",
                   &origin))
        return false;
    for (TunnelKind kind = 0; kind < TUNNEL_KINDS; kind++)
        if (g_str_equal(name, tunnel_kind_name(kind)))
            return egress_add_tunnel(egress, kind, target, origin, error);
    return fail_internal(error, "unexpected JSON: an unknown kind of tunnel");
}

static bool gateway_from_json(Egress *egress, json_t *json, GError **error)
{
    const char *url, *origin;
    json_t *listed;
    if (!json_take(json, error, "{s:s, s:o, s:s !}", "url", &url, "headers", &listed, "origin",
                   &origin))
        return false;
    g_auto(GStrv) headers = json_to_strv(listed);
    return egress_add_gateway(egress, url, headers, origin, error);
}

static bool each_from_json(Egress *egress, json_t *list, bool (*add)(Egress *, json_t *, GError **),
                           GError **error)
{
    if (!json_is_array(list))
        return fail_internal(error, "unexpected JSON: a network policy is made of lists");
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!add(egress, json_array_get(list, i), error))
            return false;
    return true;
}

bool egress_add_json(Egress *egress, json_t *json, GError **error)
{
    json_t *rules, *bindings, *mappings, *tunnels, *proxies = NULL, *gateways = NULL;
    const char *locked = NULL;
    if (!json_take(json, error, "{s:o, s:o, s:o, s:o, s?o, s?s, s?o !}", "allow", &rules,
                   "credentials", &bindings, "connect_to", &mappings, "tunnels", &tunnels,
                   "proxies", &proxies, "locked_packages", &locked, "gateways", &gateways) ||
        (gateways && !each_from_json(egress, gateways, gateway_from_json, error)) ||
        (proxies && !parent_proxies_from_json(&egress->proxies, proxies, error)) ||
        !each_from_json(egress, tunnels, tunnel_from_json, error) ||
        (locked && !locked_add_lines(egress->locked, span_of(locked), error)) ||
        !each_from_json(egress, rules, rule_from_json, error) ||
        !each_from_json(egress, bindings, binding_from_json, error) ||
        !each_from_json(egress, mappings, mapping_from_json, error))
        return false;
    return true;
}

Egress *egress_from_json(json_t *json, GError **error)
{
    g_autoptr(Egress) egress = egress_new();
    return egress_add_json(egress, json, error) ? g_steal_pointer(&egress) : NULL;
}
