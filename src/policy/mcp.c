#include "policy/mcp.h"

#include "http/head.h"
#include "policy/agents/preset.h"
#include "policy/agents/template.h"
#include "policy/config/profile.h"
#include "policy/egress/route.h"

#define PLACEHOLDER "held-by-postern"
#define WORD G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_"

enum {
    NAME_BYTES_MAX = 64,
    URL_BYTES_MAX = 2000,
};

static bool is_internal(const char *host)
{
    static const char *const endings[] = {".localhost", ".local", ".localdomain", ".internal",
                                          ".intranet",  ".corp",  ".lan",         ".home",
                                          ".private",   ".svc",   ".arpa",        ".invalid"};
    bool internal = !strchr(host, '.');
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        internal |= g_str_has_suffix(host, endings[i]);
    return internal;
}

bool mcp_url_parse(const char *text, McpUrl *url, GError **error)
{
    *url = (McpUrl){0};
    if (g_ascii_strncasecmp(text, "https://", strlen("https://")) != 0 ||
        strlen(text) > URL_BYTES_MAX)
        return fail(error, "an MCP server's URL must begin with https://");
    const char *authority = text + strlen("https://"), *path = authority + strcspn(authority, "/");
    if (strpbrk(authority, "?#") || memchr(authority, '@', (size_t)(path - authority)))
        return fail(
            error,
            "an MCP server's URL is written into the sandbox, so it may have no login and no "
            "query; put the credential in a header");
    HostKind kind = host_parse_with_port((Span){authority, (size_t)(path - authority)},
                                         &url->place.host, &url->place.port);
    url->place.port = url->place.port ?: PORT_HTTPS;
    if (kind != HOST_NAME || is_internal(url->place.host.text))
        return fail(error, "an MCP server must have a public host name: no address, and nothing "
                           "local or internal");
    g_autofree char *route = g_strconcat("GET ", *path ? path : "/", NULL);
    if (strpbrk(path, "*{}\"\\") || !route_check(route, NULL))
        return fail(error, "the path of the MCP server's URL must be percent-encoded, with no "
                           "wildcard and no . or .. segment");
    url->path = g_strdup(route + strlen("GET "));
    return true;
}

bool mcp_url_equal(const char *first, const char *second)
{
    McpUrl a = {0}, b = {0};
    bool equal = mcp_url_parse(first, &a, NULL) && mcp_url_parse(second, &b, NULL) &&
                 host_equal(&a.place.host, &b.place.host) && a.place.port == b.place.port &&
                 g_strcmp0(a.path, b.path) == 0;
    g_free(a.path);
    g_free(b.path);
    return equal;
}

bool mcp_allow(Egress *egress, const HostPattern *place, const char *route, const char *origin,
               GError **error)
{
    g_autofree char *target = host_pattern_print(place);
    return egress_is_whole(egress, place) ||
           egress_allow(egress, target, (const char *const[]){route, NULL}, origin, error);
}

bool mcp_check_header(const char *name, const json_t *value, GError **error)
{
    static const char *const reserved[] = {"host",
                                           "content-length",
                                           "content-type",
                                           "content-encoding",
                                           "transfer-encoding",
                                           "connection",
                                           "upgrade",
                                           "te",
                                           "accept-encoding",
                                           "mcp-method",
                                           "mcp-name",
                                           NULL};
    Span text = span_of(json_string_value(value) ?: "");
    if (!*name || name[strspn(name, WORD)] || strlen(name) > NAME_BYTES_MAX ||
        http_name_in(span_of(name), reserved))
        return fail(error, "a header's name must be one word, such as Authorization, and not one "
                           "that the protocol itself sets, such as Host");
    if (text.len == 0 || text.len > MCP_VALUE_BYTES_MAX || !http_is_text(text))
        return fail(error, "the header %s must be one line of 1 to %d bytes", name,
                    MCP_VALUE_BYTES_MAX);
    return true;
}

bool mcp_check_entry(const json_t *entry, GError **error)
{
    const json_t *meta = json_object_get(entry, "meta");
    const char *name = json_get_text(entry, "name"), *transport = json_get_text(meta, "transport");
    if (!*name || name[strspn(name, WORD)] || strlen(name) > NAME_BYTES_MAX)
        return fail(error,
                    "an MCP server's name may have only up to %d letters, digits, '-' and '_'",
                    NAME_BYTES_MAX);
    if (!g_str_equal(transport, "http") && !g_str_equal(transport, "sse"))
        return fail(error, "an MCP server's transport must be http or sse");
    McpUrl url;
    if (!mcp_url_parse(json_get_text(meta, "url"), &url, error))
        return false;
    g_free(url.path);
    g_auto(GStrv) profiles = json_to_strv(json_object_get(meta, "profiles"));
    for (char **each = profiles; *each; each++) {
        g_autoptr(json_t) profile = profile_find(*each, error);
        if (!profile)
            return false;
        if (!mcp_is_for_profile(entry, *each))
            return fail(error,
                        "runs with the profile %s can use only MCP servers of the scope org; save "
                        "the server in that scope, or leave the profile out",
                        *each);
    }
    g_autoptr(json_t) headers = json_parse(span_of(json_get_string(entry, "value") ?: "{}"), NULL);
    json_t *value;
    json_object_foreach (headers, name, value)
        if (!mcp_check_header(name, value, error))
            return false;
    return json_object_size(headers) <= MCP_HEADERS_MAX ||
           fail(error, "an MCP server may have at most %d headers", MCP_HEADERS_MAX);
}

bool mcp_is_for_profile(const json_t *entry, const char *profile)
{
    const json_t *named = json_object_get(json_object_get(entry, "meta"), "profiles");
    g_autoptr(json_t) row = profile_find(profile, NULL);
    return (json_array_size(named) == 0 || json_has_string(named, profile)) &&
           (json_member_is(entry, "scope", "org") ||
            json_is_true(json_object_get(row, "any_mcp_scope")));
}

char *mcp_secret_name(const char *server, const char *header)
{
    return g_strdup_printf("the header %s of the MCP server %s", header, server);
}

/* The preset has a template for each transport, in which the strings "URL" and "HEADERS" stand for
 * the server's URL and headers. */
void mcp_tell_agent(Policy *policy, const char *name, const json_t *meta, json_t *headers)
{
    const json_t *spec = json_object_get(policy->agent->spec, "mcp");
    g_autoptr(json_t) form =
        json_deep_copy(json_object_get(spec, json_get_string(meta, "transport")));
    if (!form) {
        g_ptr_array_add(policy->warnings,
                        g_strdup_printf("%s cannot use the MCP server %s, since its preset does "
                                        "not support the transport %s",
                                        policy->agent->name, name,
                                        json_get_string(meta, "transport")));
        return;
    }
    const char *key, *file = json_get_string(spec, "file"),
                     *member = json_get_string(spec, "member");
    json_t *value;
    json_object_foreach (form, key, value) {
        if (g_strcmp0(json_string_value(value), "URL") == 0)
            json_object_set(form, key, json_object_get(meta, "url"));
        else if (g_strcmp0(json_string_value(value), "HEADERS") == 0)
            json_object_set(form, key, headers);
    }
    g_autoptr(json_t) servers = json_pack("{s:O}", name, form);
    g_autoptr(json_t) files = json_pack("{s:{s:O}}", file, member, servers);
    json_t *lines = json_object_get(policy->agent->files, file);
    if (json_is_array(lines))
        template_add_toml(lines, member, servers);
    else
        preset_merge(policy->agent->files, files);
}

bool mcp_grant(Policy *policy, const json_t *entry, GError **error)
{
    const char *name = json_get_string(entry, "name");
    const json_t *meta = json_object_get(entry, "meta");
    McpUrl url;
    if (!mcp_check_entry(entry, error) || !mcp_url_parse(json_get_string(meta, "url"), &url, error))
        return fail_prefix(error, "the MCP server %s: ", name);
    g_autofree char *path = url.path;
    g_autofree char *route = g_strconcat("GET,POST,DELETE ", path, NULL),
                    *origin = g_strconcat("MCP server ", name, NULL);
    if (json_array_size(policy->mcp) == MCP_SERVERS_MAX)
        return fail(error, "a run can have at most %d MCP servers", MCP_SERVERS_MAX);
    g_autoptr(json_t) headers = json_parse(span_of(json_get_string(entry, "value")), NULL),
                      inside = json_object();
    const char *header;
    json_t *value;
    json_object_foreach (headers, header, value) {
        g_autofree char *label = mcp_secret_name(name, header);
        g_ptr_array_add(policy->brokered, secret_new(label, span_of(json_string_value(value))));
        json_object_set_new(inside, header, json_string(PLACEHOLDER));
    }
    json_t *described =
        json_pack("{s:s, s:O}", "name", name, "scope", json_object_get(entry, "scope"));
    json_object_update(described, (json_t *)meta);
    json_array_append_new(policy->mcp, described);
    if (policy->agent)
        mcp_tell_agent(policy, name, meta, inside);
    return mcp_allow(policy->egress, &url.place, route, origin, error);
}
