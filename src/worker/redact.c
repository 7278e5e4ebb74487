#include "worker/redact.h"

#include "policy/mcp.h"
#include "policy/store_entry.h"

static bool names_host(const json_t *object, const char *key, const char *host)
{
    const char *text = json_get_text(object, key);
    return g_str_has_prefix(text, host) && strchr(":", text[strlen(host)]);
}

static void hide_host(json_t *value, const char *host, const char *label)
{
    for (const char *const *key = (const char *const[]){"host", "target", NULL}; *key; key++) {
        if (!names_host(value, *key, host))
            continue;
        json_object_set_new(value, *key, json_string(label));
        for (const char *const *other =
                 (const char *const[]){"port", "path", "routes", "credential", "message", "allow",
                                       NULL};
             *other; other++)
            json_object_del(value, *other);
    }
    const char *name;
    json_t *member;
    json_object_foreach (value, name, member)
        hide_host(member, host, label);
    for (size_t i = 0; i < json_array_size(value); i++)
        hide_host(json_array_get(value, i), host, label);
}

static void hide_operator_settings(Record *record)
{
    codec_set_json(&record->forge, NULL);
    json_object_del(record->policy, "connect_to");
    json_object_del(record->policy, "proxies");
    json_t *settings = record->settings;
    for (size_t i = json_array_size(settings); i-- > 0;)
        if (g_regex_match_simple("^(connect_to|upstream_cas|projects|github\\.key_file|secrets\\.)",
                                 json_get_text(json_array_get(settings, i), "key"), 0, 0))
            json_array_remove(settings, i);
}

void redact_hosts(const Order *order, json_t *value)
{
    const json_t *entries = order->entries;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        McpUrl url;
        if (!json_member_is(entry, "class", CLASS_MCP) ||
            !mcp_url_parse(json_get_string(json_object_get(entry, "meta"), "url"), &url, NULL))
            continue;
        g_autofree char *label = g_strconcat("mcp:", json_get_string(entry, "name"), NULL);
        hide_host(value, url.place.host.text, label);
        g_free(url.path);
    }
}

json_t *redact_record(const Order *order, const Record *record)
{
    g_autoptr(Record) copy = record_copy(record);
    hide_operator_settings(copy);
    codec_set_json(&copy->publication, NULL);
    for (size_t i = 0; i < json_array_size(copy->mcp); i++)
        json_array_set_new(
            copy->mcp, i,
            json_pack("{s:O?}", "name", json_object_get(json_array_get(copy->mcp, i), "name")));
    json_t *document = record_to_json(copy);
    redact_hosts(order, document);
    return document;
}
