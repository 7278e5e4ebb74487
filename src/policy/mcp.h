/* Remote MCP (Model Context Protocol) servers, which offer tools to a coding agent over HTTPS. The
 * command line and the server use this module to validate an MCP server before saving it, and the
 * supervisor uses it to give a run access to one. It does no I/O.
 *
 * An MCP server is saved as an entry of the secret store (see store_entry.h). The entry's "meta"
 * has "url", "transport" (http or sse) and "headers" (the names of the HTTP headers to send). It
 * may also have "tools" (those that the agent may call), "ask" (those that need an approval) and
 * "profiles" (those whose runs get the server). The entry's "value" is the text of a JSON object
 * that maps header names to their secret values. The sandbox never sees those values: the edge adds
 * them to each request. */
#pragma once

#include "policy/grants.h"

enum {
    MCP_VALUE_BYTES_MAX = 4096, /* of one header's value */
    MCP_HEADERS_MAX = 8,        /* for one server */
    MCP_SERVERS_MAX = 24,       /* for one run */
};

typedef struct {
    HostPattern place;
    char *path;
} McpUrl;

/* Parses an MCP server's URL. It must be HTTPS, have a host name that is not local or internal, and
 * have no login or query. On success the caller frees url->path. An error never repeats the URL,
 * which may hold a key. */
bool mcp_url_parse(const char *text, McpUrl *url, GError **error);

/* Whether both URLs are valid, and have the same host, port and path. */
bool mcp_url_equal(const char *first, const char *second);

/* Allows `route` (see egress/route.h) on the host `place`, unless that whole host is allowed
 * already. `origin` says where the rule came from, for messages. */
bool mcp_allow(Egress *egress, const HostPattern *place, const char *route, const char *origin,
               GError **error);

/* Validates a store entry for an MCP server, including the headers in its "value". */
bool mcp_check_entry(const json_t *entry, GError **error);

/* Whether a run with the named profile (see config/profile.h) gets the server in `entry`. */
bool mcp_is_for_profile(const json_t *entry, const char *profile);

/* Gives a run the server in `entry`: allows its URL, keeps its header values for the edge, and
 * writes the server into the agent's configuration with placeholders for those values. */
bool mcp_grant(Policy *policy, const json_t *entry, GError **error);

/* Writes the server `name` into the agent's configuration file, without allowing any request.
 * policy->agent must be set. `meta` has the "url" and the "transport". `headers` maps header names
 * to values, which the sandbox will be able to read. */
void mcp_tell_agent(Policy *policy, const char *name, const json_t *meta, json_t *headers);

/* Returns the name of the Secret in which the edge finds the value of a server's header. */
char *mcp_secret_name(const char *server, const char *header);

/* Checks that the edge can safely add this header to requests for an MCP server or a model gateway.
 * Headers that control HTTP itself, such as Host, are refused. */
bool mcp_check_header(const char *name, const json_t *value, GError **error);
