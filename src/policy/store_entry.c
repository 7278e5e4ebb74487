#include "policy/store_entry.h"

#include "base/scrub.h"
#include "base/secret.h"
#include "policy/egress/host_pattern.h"
#include "policy/mcp.h"

bool store_entry_set_hosts(json_t *entry, char **words, GError **error)
{
    if (json_member_is(entry, "class", CLASS_MODEL))
        return fail(error, "a model key goes to its provider, so it takes no --host");
    g_autofree char *joined = g_strjoinv(",", words);
    g_auto(GStrv) hosts = g_strsplit(joined, ",", -1);
    g_autoptr(json_t) list = json_array();
    for (char **host = hosts; *host; host++) {
        HostPattern pattern;
        if (!host_pattern_parse(g_strstrip(*host), &pattern, error))
            return fail_prefix(error, "--host: ");
        if (pattern.port == PORT_HTTP)
            return fail(
                error,
                "--host: port 80 is plain HTTP, and a credential is only ever sent over TLS");
        g_autofree char *text = host_pattern_print(&pattern);
        json_array_append_new(list, json_string(text));
    }
    json_object_set(json_object_get(entry, "meta"), "hosts", list);
    return json_array_size(list) > 0 || fail(error, "--host names no host");
}

static bool has_control(const char *text)
{
    while (*text && !g_ascii_iscntrl(*text))
        text++;
    return *text != '\0';
}

bool store_entry_set_value(json_t *entry, const char *value, GError **error)
{
    g_autofree char *kept = g_strdup(value);
    bool is_brokered = json_member_is(entry, "class", CLASS_MODEL) ||
                       json_object_get(json_object_get(entry, "meta"), "hosts");
    if (strlen(kept) > SECRET_BYTES_MAX)
        return fail(error, "a secret's value may have at most %d bytes", SECRET_BYTES_MAX);
    if (is_brokered && (strlen(g_strstrip(kept)) < SCRUB_SECRET_BYTES_MIN || has_control(kept)))
        return fail(error,
                    "a model key or a secret with --host is sent in an HTTP header, so it must be "
                    "one line of %d bytes or more, with no control character",
                    SCRUB_SECRET_BYTES_MIN);
    json_object_set_new(entry, "value", json_string(kept));
    return true;
}

json_t *store_entry_new_server(const char *scope, const char *name, json_t *meta, json_t *headers,
                               GError **error)
{
    json_t *names = json_array(), *value;
    const char *header;
    json_object_foreach (headers, header, value)
        json_array_append_new(names, json_string(header));
    json_object_set_new(meta, "headers", names);
    g_autofree char *text = json_print(headers, false);
    g_autoptr(json_t) entry =
        json_pack("{s:s, s:s, s:o, s:s, s:O}", "class", CLASS_MCP, "scope", scope, "name",
                  json_text(name), "value", text, "meta", meta);
    return mcp_check_entry(entry, error) ? g_steal_pointer(&entry) : NULL;
}

static bool has_same(const json_t *a, const json_t *b, const char *key)
{
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

/* The edge identifies an MCP server by its URL, so no two servers may share one. */
char **store_entry_merge_server(json_t *entry, const json_t *others, GError **error)
{
    json_t *meta = json_object_get(entry, "meta");
    g_autoptr(json_t) names = json_pack("{s:b}", json_get_string(entry, "name"), true);
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (size_t i = 0; i < json_array_size(others); i++) {
        const json_t *other = json_array_get(others, i), *theirs = json_object_get(other, "meta");
        if (!has_same(entry, other, "class"))
            continue;
        json_object_set_new(names, json_get_string(other, "name"), json_true());
        if (!has_same(entry, other, "name") &&
            mcp_url_equal(json_get_string(meta, "url"), json_get_text(theirs, "url"))) {
            error_set(
                error,
                "the MCP server %s has that URL already; remove that server first, or use its name",
                json_get_string(other, "name"));
            return NULL;
        }
        for (const char *const *rule = (const char *const[]){"tools", "ask", "profiles", NULL};
             has_same(entry, other, "name") && has_same(entry, other, "scope") && *rule; rule++)
            if (!json_object_get(meta, *rule) &&
                json_object_set(meta, *rule, json_object_get(theirs, *rule)) == 0)
                g_strv_builder_add(kept, *rule);
    }
    if (json_object_size(names) <= MCP_SERVERS_MAX)
        return g_strv_builder_end(kept);
    error_set(error, "there can be at most %d MCP servers", MCP_SERVERS_MAX);
    return NULL;
}
