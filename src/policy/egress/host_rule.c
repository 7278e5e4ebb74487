#include "policy/egress/host_rule.h"

#include "policy/egress/route.h"

static void set_detail(Setting *setting, const char *key, json_t *value)
{
    json_t *details = setting->details ? json_copy(setting->details) : json_object();
    json_object_set_new(details, key, value);
    json_decref(setting->details);
    setting->details = details;
}

/* Returns TUNNEL_KINDS if the entry is not a tunnel, so that the edge reads its requests. */
static TunnelKind tunnel_kind_of(const Setting *setting)
{
    if (json_is_true(json_object_get(setting->details, "tcp")))
        return TUNNEL_TCP;
    return json_is_false(json_object_get(setting->details, "inspect")) ? TUNNEL_TLS : TUNNEL_KINDS;
}

/* If *text is "METHODS HOST/PATH", moves the route to the details and leaves the host in *text. */
static bool take_route(Setting *setting, char **text, GError **error)
{
    char *space = strchr(*text, ' ');
    char *host = space ? space + strspn(space, " ") : NULL;
    char *scheme_end = host ? strstr(host, "://") : NULL;
    char *path = host ? strchr(scheme_end ? scheme_end + strlen("://") : host, '/') : NULL;
    if (!path)
        return true;
    if (path == host)
        return fail(error, "put the method first, as in \"GET api.example.com/v1/**\"");
    if (json_object_get(setting->details, "routes"))
        return fail(
            error,
            "an entry with \"routes\" must give only the host in \"host\", with no method or path");
    g_autofree char *route = g_strdup_printf("%.*s %s", (int)(space - *text), *text, path);
    if (!route_check(route, error))
        return false;
    set_detail(setting, "routes", json_pack("[s]", route));
    *path = '\0';
    *text = host;
    return true;
}

static void take_scheme(Setting *setting, char **text)
{
    const size_t len = strlen("tcp://");
    if (g_ascii_strncasecmp(*text, "tcp://", len) == 0)
        set_detail(setting, "tcp", json_true());
    else if (g_ascii_strncasecmp(*text, "tls://", len) == 0)
        set_detail(setting, "inspect", json_false());
    else
        return;
    *text += len;
}

bool host_rule_parse(Setting *setting, GError **error)
{
    g_autofree char *copy = g_strstrip(g_strdup(setting->text));
    char *text = copy;
    if (!take_route(setting, &text, error))
        return false;
    take_scheme(setting, &text);
    TunnelKind kind = tunnel_kind_of(setting);
    bool inspected = kind == TUNNEL_KINDS;
    if (!inspected && json_object_get(setting->details, "routes"))
        return fail(error,
                    "a host that is passed through unread (tls://, tcp://, inspect: false or tcp: "
                    "true) cannot have routes, since the edge does not see its requests");
    if (kind == TUNNEL_TCP && json_is_true(json_object_get(setting->details, "inspect")))
        return fail(error, "raw TCP cannot be inspected; remove \"inspect: true\"");
    Tunnel tunnel;
    if (!(inspected ? host_pattern_parse(text, &tunnel.target, error)
                    : tunnel_parse(kind, text, &tunnel, error)))
        return false;
    g_free(setting->text);
    setting->text = inspected ? host_pattern_print(&tunnel.target) : tunnel_print(&tunnel);
    return true;
}

bool host_rule_grant(Egress *egress, const Setting *setting, GError **error)
{
    TunnelKind kind = tunnel_kind_of(setting);
    if (kind != TUNNEL_KINDS)
        return egress_add_tunnel(egress, kind, setting->text, setting->origin, error);
    const json_t *listed = json_object_get(setting->details, "routes");
    g_auto(GStrv) routes = listed ? json_to_strv(listed) : NULL;
    bool read_only = json_object_get(setting->details, "read-only") != NULL;
    return (read_only ? egress_allow_reading : egress_allow)(
        egress, setting->text, (const char *const *)routes, setting->origin, error);
}

static const char *first_route(const Setting *setting)
{
    return json_string_value(json_array_get(json_object_get(setting->details, "routes"), 0));
}

char *host_rule_print(const Setting *setting)
{
    TunnelKind kind = tunnel_kind_of(setting);
    if (kind != TUNNEL_KINDS)
        return g_strconcat(tunnel_kind_name(kind), "://", setting->text, NULL);
    const char *route = first_route(setting), *space = route ? strchr(route, ' ') : NULL;
    return space
               ? g_strdup_printf("%.*s %s%s", (int)(space - route), route, setting->text, space + 1)
               : g_strdup(setting->text);
}

bool host_rule_includes(const Setting *entry, const Setting *rule)
{
    const json_t *routes = json_object_get(entry->details, "routes");
    return g_str_equal(entry->text, rule->text) && tunnel_kind_of(entry) == tunnel_kind_of(rule) &&
           (first_route(rule) ? json_has_string(routes, first_route(rule)) : !routes);
}
