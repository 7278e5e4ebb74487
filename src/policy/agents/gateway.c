#include "policy/agents/gateway.h"

#include "base/scrub.h"
#include "policy/mcp.h"

/* Returns `routes` with the path prefix `usual` replaced by the path of `url`. With
 * `may_have_prefix`, a route that already lies below that path is kept as it is. */
static json_t *move_routes(const json_t *routes, const char *usual, const BaseUrl *url,
                           bool may_have_prefix)
{
    json_t *moved = json_array();
    g_autofree char *prefix = g_strconcat(url->path, "/", NULL);
    g_auto(GStrv) list = json_to_strv(routes);
    for (char **route = list; *route; route++) {
        const char *path = strchr(*route, ' ') + 1;
        if (may_have_prefix && g_str_has_prefix(path, prefix))
            json_array_append_new(moved, json_string(*route));
        else
            json_array_append_new(
                moved, json_sprintf("%.*s%s%s", (int)(path - *route), *route, url->path,
                                    path + (g_str_has_prefix(path, usual) ? strlen(usual) : 0)));
    }
    return moved;
}

/* Plain text replacement is safe, since a base URL has no byte that JSON or TOML would escape. */
static json_t *fill_files(const json_t *files, const char *url)
{
    g_autofree char *printed = files ? json_print(files, false) : g_strdup("{}");
    g_autoptr(GString) text = g_string_new(printed);
    g_string_replace(text, "{{base_url}}", url, 0);
    return json_parse(span_of_string(text), NULL);
}

json_t *gateway_move_provider(const json_t *provider, const Gateway *gateway)
{
    const json_t *form = json_object_get(provider, "gateway");
    g_autofree char *host = host_pattern_print(&gateway->url.inside);
    /* An operator who gives the gateway as the provider's host may have given its routes too. */
    bool is_own_host = json_member_is(provider, "host", host);
    json_t *moved = json_copy((json_t *)provider);
    json_object_set_new(moved, "host", json_string(host));
    if (!is_own_host && json_object_get(form, "routes"))
        json_object_set(moved, "routes", json_object_get(form, "routes"));
    for (const char *const *key =
             (const char *const[]){"model_routes", "routes", "web_routes", "unneeded_routes", NULL};
         *key; key++)
        json_object_set_new(moved, *key,
                            move_routes(json_object_get(moved, *key), json_get_text(form, "path"),
                                        &gateway->url, is_own_host));
    return moved;
}

static bool is_set(char **env, const char *name)
{
    return *(g_environ_getenv(env, name) ?: "") != '\0';
}

static bool has_own_key(const AgentSettings *settings, const json_t *provider)
{
    g_auto(GStrv) names = json_to_strv(json_object_get(provider, "credentials"));
    bool found = false;
    for (char **name = names; *name; name++)
        found |= is_set(settings->own_keys, *name);
    return found;
}

static bool check_transport(const Gateway *gateway, const char *what, GError **error)
{
    return gateway->url.tls || gateway->url.is_loopback ||
           fail(error,
                "%s is plain HTTP to another machine, where Postern does not send %s; use https, "
                "or forward the port to this machine's loopback, as ssh -L does",
                gateway->origin, what);
}

GatewayKey gateway_judge_key(const Policy *policy, const AgentSettings *settings,
                             const Gateway *gateway, const json_t *provider, const char *name,
                             GError **error)
{
    /* A stored key was meant for the preset's host, whatever this shell happens to have set. */
    if (!is_set(settings->own_keys, name) && !gateway->is_named_by_operator &&
        preset_is_provider_key(policy->config, name)) {
        if (has_own_key(settings, provider))
            return GATEWAY_KEY_LEFT_OUT;
        error_set(error,
                  "%s names a gateway, and the stored key %s was not stored for it\n"
                  "to send that key there, set the provider's base_url in Postern's config (on a "
                  "server, the worker's)",
                  gateway->origin, name);
        return GATEWAY_KEY_REFUSED;
    }
    /* A local server that checks no key is often given a dummy word, which is too short to be
     * scrubbed from responses. */
    bool is_short = strlen(g_environ_getenv(settings->keys, name)) < SCRUB_SECRET_BYTES_MIN;
    if (is_short && gateway->url.has_alias && is_set(settings->own_keys, name))
        return GATEWAY_KEY_PASSED;
    if (is_short) {
        error_set(error,
                  "$%s has under %d bytes, too few to be replaced by a placeholder; use a longer "
                  "key, or put this one in the sandbox with --env %s",
                  name, SCRUB_SECRET_BYTES_MIN, name);
        return GATEWAY_KEY_REFUSED;
    }
    return check_transport(gateway, "a key", error) ? GATEWAY_KEY_BROKERED : GATEWAY_KEY_REFUSED;
}

static bool hold_headers(Policy *policy, const Gateway *gateway, GStrvBuilder *names,
                         GError **error)
{
    if (json_object_size(gateway->headers) > MCP_HEADERS_MAX)
        return fail(error, "a gateway may have at most %d headers", MCP_HEADERS_MAX);
    const char *name;
    json_t *value;
    json_object_foreach (gateway->headers, name, value) {
        if (!check_transport(gateway, "your headers", error))
            return false;
        if (!mcp_check_header(name, value, error))
            return fail_prefix(error, "the headers for %s: ", gateway->origin);
        g_autofree char *label = egress_header_label(&gateway->url, name);
        g_ptr_array_add(policy->brokered, secret_new(label, span_of(json_string_value(value))));
        g_strv_builder_add(names, name);
    }
    return true;
}

static void tell_agent(Policy *policy, const AgentSettings *settings, const Gateway *gateway,
                       const json_t *form)
{
    AgentGrant *agent = policy->agent;
    g_autofree char *url = base_url_print_inside(&gateway->url);
    g_auto(GStrv) variables = json_to_strv(json_object_get(form, "variables"));
    for (char **name = variables; *name; name++)
        agent->gateway_env = g_environ_setenv(agent->gateway_env, *name, url, TRUE);
    agent_settings_pass(settings, form, &policy->env);
    g_autoptr(json_t) files = fill_files(json_object_get(form, "files"), url);
    preset_add_files(agent->files, files);
    agent->needs_sandbox_home |= gateway->is_from_postern_config;
}

bool gateway_open(Policy *policy, const AgentSettings *settings, const Gateway *gateway,
                  const json_t *provider, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (!hold_headers(policy, gateway, builder, error))
        return false;
    g_auto(GStrv) headers = g_strv_builder_end(builder);
    g_autofree char *url = base_url_print(&gateway->url);
    if (gateway->is_for_api_keys_only && !gateway->is_from_postern_config)
        g_ptr_array_add(
            policy->warnings,
            g_strdup_printf(
                "the run follows %s, although %s ignores that setting when it runs without Postern",
                gateway->origin, policy->agent->name));
    tell_agent(policy, settings, gateway, json_object_get(provider, "gateway"));
    return egress_add_gateway(policy->egress, url, headers, gateway->origin, error);
}
