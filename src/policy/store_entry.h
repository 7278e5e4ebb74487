/* Builds and validates entries for a secret store, whether it is a user's local store or a
 * server's. The command line and the server's API call it with input from users. It does no I/O and
 * no encryption (see vault/client.h for those).
 *
 * An entry is a JSON object. Its "class" is one of the kinds below, its "scope" says which runs get
 * it, and those two and its "name" identify it. Its "meta" says where the secret may be sent, and
 * its "value" is the secret itself. */
#pragma once

#include "base/json.h"

/* The classes are an environment variable, an API key of a model provider, and an MCP server. */
#define CLASS_VARIABLE "variable"
#define CLASS_MODEL "model"
#define CLASS_MCP "mcp"

/* Restricts a variable to the given hosts: a run then gets a placeholder, and the edge sends the
 * real value only to those hosts. `words` is a NULL-terminated list, and each word may name several
 * hosts with commas between them. */
bool store_entry_set_hosts(json_t *entry, char **words, GError **error);

/* Checks `value`, which is UTF-8, and sets it. Call store_entry_set_hosts() first, since a value
 * that the edge sends has stricter rules. */
bool store_entry_set_value(json_t *entry, const char *value, GError **error);

/* Returns a validated entry for an MCP server. `headers` maps HTTP header names to their values.
 * `meta` is as mcp.h describes; this function adds its "headers" member. */
json_t *store_entry_new_server(const char *scope, const char *name, json_t *meta, json_t *headers,
                               GError **error);

/* Checks the MCP server `entry` against `others`, the entries that are in the store: fails if
 * another server has its URL, or if there would be too many servers. If `entry` replaces a server,
 * it inherits each rule ("tools", "ask", "profiles") that it does not set, so that changing a token
 * does not lift the rules. Returns the names of the inherited rules. */
char **store_entry_merge_server(json_t *entry, const json_t *others, GError **error);
