#include "edge/intercept/mcp_message.h"

#include "http/head.h"
#include "http/target.h"

/* Some servers read JSON with no regard to letter case, and would take "Name" for "name". */
static bool has_twin(json_t *object, const char *key)
{
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value) {
        g_autofree char *folded = g_utf8_casefold(name, -1);
        if (g_str_equal(folded, key) && !g_str_equal(name, key))
            return true;
    }
    return false;
}

static bool is_listed(const json_t *patterns, const char *tool)
{
    for (size_t i = 0; i < json_array_size(patterns); i++)
        if (g_pattern_match_simple(json_string_value(json_array_get(patterns, i)) ?: "", tool))
            return true;
    return false;
}

static bool is_tool_name(const char *name)
{
    return name && *name && strlen(name) <= 128 &&
           !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-./:")];
}

McpVerdict mcp_judge(const json_t *server, Span body, McpPost *post, GError **error)
{
    const json_t *tools = json_object_get(server, "tools"), *asks = json_object_get(server, "ask");
    *post = (McpPost){
        json_loadb(body.data, body.len, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, NULL)};
    if (!tools && !asks)
        return MCP_PASS;
    json_t *params = json_object_get(post->message, "params");
    post->method = json_get_string(post->message, "method");
    /* JavaScript takes ["tools/call"] for the same key as the string. */
    bool has_odd_method = !post->method && json_object_get(post->message, "method");
    if (!json_is_object(post->message) || has_odd_method || has_twin(post->message, "method") ||
        has_twin(post->message, "params") || has_twin(params, "name")) {
        error_set(error, "the body must be one JSON-RPC message, with no key twice");
        return MCP_REFUSED;
    }
    if (!span_is_caseless(http_trim(span_of(post->method ?: "")), "tools/call"))
        return MCP_PASS;
    post->tool = json_get_string(params, "name");
    if (is_tool_name(post->tool) && is_listed(asks, post->tool))
        return MCP_ASK;
    if (is_tool_name(post->tool) && (!tools || is_listed(tools, post->tool)))
        return MCP_PASS;
    error_set(error, "the tool %s of the MCP server %s is not allowed",
              is_tool_name(post->tool) ? post->tool : "that is named",
              json_get_string(server, "name"));
    return MCP_REFUSED;
}

static char *resolve(Span reference, const char *origin, const char *base)
{
    g_autofree char *text = span_dup(reference), *from = g_strconcat(origin, base, NULL);
    g_autofree char *url = g_uri_resolve_relative(from, text, G_URI_FLAGS_ENCODED, NULL);
    g_autoptr(GString) target = g_string_new(NULL);
    if (!url || !g_str_has_prefix(url, origin) ||
        !target_canonical(span_of(url + strlen(origin)), target))
        return NULL;
    g_autofree char *path = span_dup(target_path(span_of_string(target)));
    return strpbrk(path, "*{}") ? NULL : g_steal_pointer(&path);
}

char *mcp_find_endpoint(Span stream, const char *origin, const char *base)
{
    bool is_endpoint = false;
    Span data = {0};
    for (Span line; memchr(stream.data, '\n', stream.len) && span_take(&stream, '\n', &line);) {
        line.len -= line.len > 0 && line.data[line.len - 1] == '\r';
        if (line.len == 0 && data.data)
            return is_endpoint ? resolve(data, origin, base) : NULL;
        if (span_starts_with(line, "event:"))
            is_endpoint = span_is(http_trim(span_skip(line, strlen("event:"))), "endpoint");
        else if (span_starts_with(line, "data:"))
            data = http_trim(span_skip(line, strlen("data:")));
    }
    return NULL;
}
