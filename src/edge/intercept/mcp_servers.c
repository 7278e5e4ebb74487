#include "edge/intercept/mcp_servers.h"

#include "base/names.h"
#include "http/target.h"

enum {
    ENDPOINTS_MAX = 100 /* some servers have a path for each session */
};

static const char *const transport_words[] = {[MCP_OVER_HTTP] = "http", [MCP_OVER_SSE] = "sse"};
static const Names transport_names = NAMES_OF(transport_words);

static const Secret *header_value(const Proxy *proxy, const McpServer *server, const char *header)
{
    g_autofree char *name = mcp_secret_name(json_get_string(server->spec, "name"), header);
    return secret_list_find(proxy->secrets, name);
}

bool mcp_servers_init(Proxy *proxy, const json_t *specs, GError **error)
{
    proxy->mcp_servers = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(specs); i++) {
        McpServer *server = g_new(McpServer, 1);
        *server = (McpServer){json_incref(json_array_get(specs, i)), .endpoints = g_ptr_array_new(),
                              .scrubs = g_ptr_array_new()};
        g_ptr_array_add(proxy->mcp_servers, server);
        if (!mcp_url_parse(json_get_text(server->spec, "url"), &server->url, error))
            return false;
        const char *name = json_get_text(server->spec, "name");
        int transport = names_find(&transport_names, json_get_string(server->spec, "transport"));
        if (transport < 0)
            return fail(error, "the transport of the MCP server %s must be http or sse", name);
        server->transport = (McpServerTransport)transport;
        g_auto(GStrv) headers = json_to_strv(json_object_get(server->spec, "headers"));
        for (char **header = headers; *header; header++) {
            const Secret *secret = header_value(proxy, server, *header);
            if (!secret)
                return fail(error,
                            "no value is stored for the header %s of the MCP server %s; add the "
                            "server again with `postern mcp add`",
                            *header, name);
            Scrub *scrub = broker_scrub_for_field(secret);
            if (scrub)
                g_ptr_array_add(server->scrubs, scrub);
        }
    }
    return true;
}

McpServer *mcp_servers_find(const Proxy *proxy, const Decision *decision, Span method)
{
    const Endpoint *to = &decision->destination;
    Span path = target_path(span_of_string(decision->target));
    for (guint i = 0; to->tls && i < proxy->mcp_servers->len; i++) {
        McpServer *server = proxy->mcp_servers->pdata[i];
        if (!host_equal(&server->url.place.host, &to->host) || server->url.place.port != to->port)
            continue;
        bool found = span_is(path, server->url.path);
        for (guint k = 0; k < server->endpoints->len; k++)
            found |= span_is(method, "POST") && span_is(path, server->endpoints->pdata[k]);
        if (found)
            return server;
    }
    return NULL;
}

void mcp_server_authorise(const Proxy *proxy, const McpServer *server, HttpHead *request,
                          Decision *decision)
{
    const json_t *headers = json_object_get(server->spec, "headers");
    g_auto(GStrv) names = json_to_strv(headers);
    for (guint i = request->fields->len; i-- > 0;) {
        Span name = http_field(request, i)->name;
        if (broker_is_credential_field(name) || http_name_in(name, (const char *const *)names))
            g_array_remove_index(request->fields, i);
    }
    decision_ask_for_plain(request);
    for (size_t i = 0; i < json_array_size(headers); i++) {
        const char *header = json_string_value(json_array_get(headers, i));
        http_head_add(request, span_of(header), secret_reveal(header_value(proxy, server, header)));
        decision->credential = json_get_string(server->spec, "name");
    }
    if (server->scrubs->len > 0 && !decision->scrubs)
        decision->scrubs = g_ptr_array_new();
    for (guint i = 0; i < server->scrubs->len; i++)
        g_ptr_array_add(decision->scrubs, server->scrubs->pdata[i]);
}

void mcp_server_add_endpoint(const Proxy *proxy, McpServer *server, const char *path)
{
    g_autofree char *route = g_strconcat("POST ", path, NULL);
    if (server->endpoints->len < ENDPOINTS_MAX &&
        !g_ptr_array_find_with_equal_func(server->endpoints, path, g_str_equal, NULL) &&
        mcp_allow(proxy->egress, &server->url.place, route, "MCP server", NULL))
        g_ptr_array_add(server->endpoints, g_strdup(path));
}
