/* The edge's list of the remote MCP (Model Context Protocol) servers that a run may use.
 * held_call.c uses it to recognise a request to one of them, and to add that server's secret header
 * fields, which the sandbox never has. The list comes from the supervisor, and is trusted. */
#pragma once

#include "edge/decide/decision.h"
#include "edge/proxy.h"
#include "policy/mcp.h"

typedef enum {
    MCP_OVER_HTTP, /* "streamable HTTP": a POST is answered in its own response */
    MCP_OVER_SSE,  /* the older transport: answers come on a stream that a GET has opened */
} McpServerTransport;

typedef struct {
    json_t *spec; /* the server's entry, as in the record: its name, URL, and rules for tools */
    McpUrl url;
    McpServerTransport transport;
    GPtrArray *endpoints; /* further paths to post to, which its SSE streams have named */
    GPtrArray *scrubs;    /* of Scrub: hides its secret header values in responses */
    GQueue calls;         /* the requests to it that are under way, for held_call.c */
} McpServer;

/* Sets proxy->mcp_servers from the JSON array `specs`. proxy->secrets must be set already. */
bool mcp_servers_init(Proxy *proxy, const json_t *specs, GError **error);

/* The server that an allowed request is for, or NULL. */
McpServer *mcp_servers_find(const Proxy *proxy, const Decision *decision, Span method);

/* Removes any credential that the client put in `request`, and adds the server's real header
 * fields. Their values are added to what `decision` scrubs from the response. */
void mcp_server_authorise(const Proxy *proxy, const McpServer *server, HttpHead *request,
                          Decision *decision);

/* Allows POSTs to `path` on the server from now on, and treats them as MCP messages. */
void mcp_server_add_endpoint(const Proxy *proxy, McpServer *server, const char *path);
