/* The input's first line is an agent's command. After each form feed come a path, on a line of its
 * own, and that file's content. */
#include "fuzz.h"
#include "policy/agents/gateway.h"
#include "policy/agents/settings.h"

#define PROJECT "/h/p"

static Span files;
static bool read_own_file;

static GString *read_file(const char *path, GError **error G_GNUC_UNUSED)
{
    for (Span rest = files, content, name; span_take(&rest, '\f', &content);) {
        if (span_take(&content, '\n', &name) && span_is(name, path)) {
            read_own_file |= !g_str_has_prefix(path, PROJECT "/");
            return g_string_new_len(content.data, (gssize)content.len);
        }
    }
    return NULL;
}

static char **list_directory(const char *directory G_GNUC_UNUSED)
{
    return g_strsplit("a.config.toml,a.json", ",", 0);
}

/* The edge gets a base URL as text, and must read it as the same place. */
static void check_gateway(const json_t *provider, const Gateway *gateway)
{
    g_autofree char *text = base_url_print(&gateway->url);
    BaseUrl again;
    g_assert_true(base_url_parse(text, &again, NULL));
    g_assert_true(base_url_is_at(&again, &gateway->url.inside.host, gateway->url.inside.port));
    g_assert_true(host_equal(&again.node, &gateway->url.node));
    g_assert_cmpstr(again.path, ==, gateway->url.path);
    json_decref(gateway_move_provider(provider, gateway));
}

void fuzz_one(Span input)
{
    Span line;
    if (!span_take(&input, '\n', &line))
        return;
    files = input;
    read_own_file = false;
    g_autofree char *words = span_dup(line);
    g_auto(GStrv) command = g_strsplit(words, " ", 0);
    if (!command[0])
        return;
    g_autoptr(Config) config = config_new();
    char *env[] = {"HOME=/h", "KEY=a-made-up-key", NULL};
    g_autoptr(AgentSettings) settings = agent_settings_read(
        &(SettingsSources){config, config, command, env, PROJECT, read_file, list_directory}, NULL);
    if (!settings || !settings->preset || settings->is_set_up_by_hand)
        return;
    /* A project's files never choose where a key goes. */
    if (!read_own_file && !command[1])
        g_assert_cmpuint(g_hash_table_size(settings->gateways), ==, 0);
    const char *name;
    json_t *provider;
    json_object_foreach (json_object_get(settings->preset->spec, "providers"), name, provider)
        if (g_hash_table_contains(settings->gateways, name))
            check_gateway(provider, g_hash_table_lookup(settings->gateways, name));
}
