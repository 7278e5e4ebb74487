/* Remote MCP servers: what may be saved, and what a run is granted. Pure.
 *
 * A server is an entry of the secret store. Its "meta" has "url", "transport" (http or sse),
 * "headers" (their names), and perhaps "tools", "ask" and "profiles". Its value is a JSON map of
 * the headers. */
#pragma once

#include "policy/grants.h"

enum {
    MCP_VALUE_BYTES_MAX = 4096,
    MCP_HEADERS_MAX = 8,
    MCP_SERVERS_MAX = 24, /* for one run */
};

typedef struct {
    HostPattern place;
    char *path;
} McpUrl;

/* HTTPS, by a name that is not a local or internal one, with no login. The caller frees `path`. */
bool mcp_url_parse(const char *text, McpUrl *url, GError **error);

bool mcp_url_equal(const char *first, const char *second);

/* Allows one of a server's routes. */
bool mcp_allow(Egress *egress, const HostPattern *place, const char *route, const char *origin,
               GError **error);

/* Checks an entry that has its "value", as it is to be saved. */
bool mcp_check_entry(const json_t *entry, GError **error);

/* Whether a run of this profile gets the server. */
bool mcp_reaches(const json_t *entry, const char *profile);

/* Allows its route, gives its headers to the edge, and writes it into the agent's config. */
bool mcp_grant(Policy *policy, const json_t *entry, GError **error);

/* Only the last of those. `meta` has the "url" and the "transport". */
void mcp_tell_agent(Policy *policy, const char *name, const json_t *meta, json_t *headers);

/* The name under which the edge has a header's value. */
char *mcp_secret_name(const char *server, const char *header);

/* Whether the edge may add this header, for an MCP server or for a model gateway. */
bool mcp_check_header(const char *name, const json_t *value, GError **error);
