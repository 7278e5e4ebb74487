/* The run's MCP servers, as the edge knows them. */
#pragma once

#include "edge/decide/decision.h"
#include "edge/proxy.h"
#include "policy/mcp.h"

typedef enum {
    MCP_OVER_HTTP, /* "streamable HTTP": a POST is answered in its own response */
    MCP_OVER_SSE,  /* the older transport: answers come on a stream that a GET has opened */
} McpServerTransport;

typedef struct {
    json_t *spec; /* as in the record */
    McpUrl url;
    McpServerTransport transport;
    GPtrArray *endpoints; /* paths that its SSE streams have named */
    GPtrArray *scrubs;
    GQueue calls; /* those under way, for held_call.c */
} McpServer;

/* Sets proxy->mcp_servers. Needs proxy->secrets. */
bool mcp_servers_init(Proxy *proxy, const json_t *specs, GError **error);

/* The server that an allowed request is for, or NULL. */
McpServer *mcp_servers_find(const Proxy *proxy, const Decision *decision, Span method);

/* Puts the real headers in place of any credential that the client sent. */
void mcp_server_authorise(const Proxy *proxy, const McpServer *server, HttpHead *request,
                          Decision *decision);

/* From now on, messages may be posted there. */
void mcp_server_add_endpoint(const Proxy *proxy, McpServer *server, const char *path);
