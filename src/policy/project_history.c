#include "policy/project_history.h"

#include "policy/mcp.h"

/* The name by which a run reaches a server that has no TLS. The edge speaks plain HTTP only on port
 * 80, so this name's port 80 is mapped to the real place. TLS needs a host name too. */
#define PLAIN_HOST "history.postern.invalid"

bool project_history_grant(Policy *policy, const char *server_url, const char *scope,
                           GError **error)
{
    g_autoptr(GUri) server = g_uri_parse(server_url, 0, error);
    if (!server)
        return false;
    const char *host = g_uri_get_host(server);
    bool is_tls = g_str_equal(g_uri_get_scheme(server), "https");
    if (is_tls && (g_hostname_is_ip_address(host) || g_str_equal(host, "localhost"))) {
        g_ptr_array_add(policy->warnings,
                        g_strdup("the project's history is out of reach for this run, since the "
                                 "worker's server URL has an IP address or localhost; give the "
                                 "worker a URL with the server's host name"));
        return true;
    }
    int port = g_uri_get_port(server) > 0 ? g_uri_get_port(server)
               : is_tls                   ? PORT_HTTPS
                                          : PORT_HTTP;
    g_autofree char *real = g_strdup_printf(strchr(host, ':') ? "[%s]:%d" : "%s:%d", host, port);
    const char *target = is_tls ? real : PLAIN_HOST ":80";
    g_autofree char *mapping = g_strconcat(target, ":", real, NULL);
    g_autofree char *url = is_tls ? g_strconcat("https://", real, PROJECT_HISTORY_PATH, NULL)
                                  : g_strdup("http://" PLAIN_HOST PROJECT_HISTORY_PATH);
    const char *const routes[] = {"GET " PROJECT_HISTORY_PATH "/**",
                                  "POST " PROJECT_HISTORY_PATH "/mcp", NULL};
    if (!egress_allow(policy->egress, target, routes, "project history", error) ||
        !egress_connect_to(policy->egress, mapping, error))
        return false;
    policy->env = g_environ_setenv(policy->env, "POSTERN_HISTORY_URL", url, TRUE);
    g_autoptr(json_t) meta = json_pack("{s:s+, s:s}", "url", url, "/mcp", "transport", "http");
    g_autoptr(json_t) headers = json_pack("{s:s+}", "Authorization", "Bearer ", scope);
    if (policy->agent && json_object_get(policy->agent->spec, "mcp"))
        mcp_tell_agent(policy, "postern-history", meta, headers);
    return policy_add_secret(policy, "POSTERN_HISTORY_TOKEN", scope, (char *[]){NULL}, error);
}
