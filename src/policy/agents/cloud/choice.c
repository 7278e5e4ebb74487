#include "policy/agents/cloud/choice.h"

#include "policy/agents/cloud/identity.h"
#include "policy/agents/settings/reader.h"
#include "policy/egress/egress.h"

extern const char data_clouds[];

#define LABEL "[A-Za-z0-9][A-Za-z0-9-]{0,62}"

/* The first row that fits is chosen. */
static const struct {
    const char *agent;
    const char *variable;
    const char *cloud;
    const char *also; /* a second variable that must be on, or NULL */
} switches[] = {
    {"claude", "CLAUDE_CODE_USE_BEDROCK", "claude-bedrock-and-mantle", "CLAUDE_CODE_USE_MANTLE"},
    {"claude", "CLAUDE_CODE_USE_BEDROCK", "claude-bedrock"},
    {"claude", "CLAUDE_CODE_USE_FOUNDRY", "claude-foundry-by-url", "ANTHROPIC_FOUNDRY_BASE_URL"},
    {"claude", "CLAUDE_CODE_USE_FOUNDRY", "claude-foundry"},
    {"claude", "CLAUDE_CODE_USE_MANTLE", "claude-mantle"},
    {"claude", "CLAUDE_CODE_USE_VERTEX", "claude-vertex"},
    {"gemini", "GOOGLE_GENAI_USE_VERTEXAI", "gemini-vertex-by-key", "GOOGLE_API_KEY"},
    {"gemini", "GOOGLE_GENAI_USE_VERTEXAI", "gemini-vertex"},
};

static bool is_on(const AgentSettings *settings, const char *variable)
{
    return reader_is_on(agent_settings_get(settings, variable));
}

char **cloud_other_switches(const AgentSettings *settings)
{
    g_autoptr(json_t) all = json_array();
    json_array_extend(all, json_object_get(settings->preset->spec, "unsupported"));
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        if (agent_settings_is_for(settings, switches[i].agent))
            json_array_append_new(all, json_string(switches[i].variable));
    g_auto(GStrv) names = json_to_strv(all);
    g_autoptr(GStrvBuilder) others = g_strv_builder_new();
    for (char **name = names; *name; name++)
        if (!settings->cloud || !g_environ_getenv(settings->cloud->env, *name))
            g_strv_builder_add(others, *name);
    return g_strv_builder_end(others);
}

static json_t *describe(const char *name)
{
    g_autoptr(json_t) data = json_parse(span_of(data_clouds), NULL);
    g_auto(GStrv) parts = json_to_strv(json_object_get(json_object_get(data, "clouds"), name));
    json_t *description = json_object();
    for (char **part = parts; *part; part++)
        preset_merge(description, json_object_get(json_object_get(data, "parts"), *part));
    return description;
}

static void add_files(AgentSettings *settings, const json_t *description)
{
    g_autoptr(json_t) more = json_pack("{s:O*}", "files", json_object_get(description, "files"));
    preset_merge(settings->preset->spec, more);
}

bool cloud_follow_switches(AgentSettings *settings,
                           bool (*by_hand)(const AgentSettings *settings, const char *variable),
                           GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++) {
        if (!agent_settings_is_for(settings, switches[i].agent) ||
            !is_on(settings, switches[i].variable) ||
            (switches[i].also && !is_on(settings, switches[i].also)))
            continue;
        if (by_hand(settings, switches[i].variable)) {
            /* The preset's files would keep the agent at its usual provider. */
            g_autoptr(json_t) description = describe(switches[i].cloud);
            add_files(settings, description);
            return true;
        }
        g_autofree char *origin = reader_origin(settings, switches[i].variable);
        return cloud_choose(settings, switches[i].cloud, origin, error);
    }
    return true;
}

/* A value becomes part of a host name, of a route and of JSON text, so its form is strict. */
static bool check_value(const char *value, const json_t *rule, const char *origin, GError **error)
{
    g_autofree char *pattern =
        g_strconcat("\\A(?:", json_get_string(rule, "pattern") ?: LABEL, ")\\z", NULL);
    return g_regex_match_simple(pattern, value, G_REGEX_RAW, 0) ||
           fail(error, "%s is not a valid name; expected letters, digits and hyphens", origin);
}

/* Sets the member `name` of `values`, which may have one from a credential file already. */
static bool find_value(const AgentSettings *settings, const char *name, const json_t *rule,
                       json_t *values, GError **error)
{
    g_auto(GStrv) variables = json_to_strv(json_object_get(rule, "from"));
    char **variable = variables;
    while (*variable && !agent_settings_get(settings, *variable))
        variable++;
    const char *value = *variable
                            ? agent_settings_get(settings, *variable)
                            : json_get_string(values, name) ?: json_get_string(rule, "default");
    if (!value)
        return fail(error, "no %s is named; set $%s", name, *variables);
    g_autofree char *origin = *variable ? reader_origin(settings, *variable)
                                        : g_strdup_printf("the %s in your cloud's files", name);
    return check_value(value, rule, origin, error) &&
           json_object_set_new(values, name, json_string(value)) == 0;
}

static json_t *fill(const json_t *description, json_t *values)
{
    g_autofree char *printed = json_print(description, false);
    g_autoptr(GString) text = g_string_new(printed);
    const char *name;
    json_t *rule;
    json_object_foreach (json_object_get(description, "values"), name, rule) {
        g_autofree char *mark = g_strconcat("{{", name, "}}", NULL);
        g_string_replace(text, mark, json_get_text(values, name), 0);
    }
    return json_parse(span_of_string(text), NULL);
}

/* Adds the cloud's providers to the preset, for the region in `values`. */
static void add_providers(AgentSettings *settings, const json_t *description, json_t *values,
                          const char *suffix)
{
    g_autoptr(json_t) filled = fill(description, values);
    const char *identity = settings->cloud->identity.name, *name;
    json_t *provider;
    json_object_foreach (json_object_get(filled, "providers"), name, provider) {
        json_object_set(provider, "host",
                        json_object_get(json_object_get(provider, "host_by_region"),
                                        json_get_text(values, "region")));
        json_object_set_new(provider, "credentials",
                            identity ? json_pack("[s]", identity)
                                     : json_incref(json_object_get(filled, "keys")));
        g_autofree char *key = g_strconcat(name, suffix, NULL);
        json_object_set(json_object_get(settings->preset->spec, "providers"), key, provider);
        json_object_update(reader_gateway(settings, key)->headers, settings->cloud->headers);
    }
}

static bool is_passed(const json_t *description, const char *variable)
{
    const json_t *patterns = json_object_get(description, "pass");
    for (size_t i = 0; i < json_array_size(patterns); i++)
        if (g_pattern_match_simple(json_string_value(json_array_get(patterns, i)), variable))
            return true;
    return false;
}

/* Passes in the user's variables that go with the cloud, and opens the further regions. */
static bool take_variables(AgentSettings *settings, const json_t *description, json_t *values,
                           GError **error)
{
    const char *more_regions = json_get_string(description, "more_regions");
    for (char **entry = settings->variables; *entry; entry++) {
        g_autofree char *name = g_strndup(*entry, strcspn(*entry, "="));
        bool is_region = more_regions && g_str_has_prefix(name, more_regions);
        const char *value = agent_settings_get(settings, name);
        if (!value || !(is_region || is_passed(description, name)))
            continue;
        settings->cloud->env = g_environ_setenv(settings->cloud->env, name, value, TRUE);
        if (!is_region || json_member_is(values, "region", value))
            continue;
        g_autofree char *origin = reader_origin(settings, name);
        if (!check_value(value, NULL, origin, error))
            return false;
        g_autoptr(json_t) there = json_copy(values);
        g_autofree char *suffix = g_strconcat(" in ", value, NULL);
        json_object_set_new(there, "region", json_string(value));
        add_providers(settings, description, there, suffix);
    }
    return true;
}

/* Finds a key, or else an identity. Adds what the user's files say to `values`. */
static bool find_credential(AgentSettings *settings, const json_t *description, json_t *values,
                            GError **error)
{
    g_auto(GStrv) keys = json_to_strv(json_object_get(description, "keys"));
    CloudIdentity *identity = &settings->cloud->identity;
    bool has_key = false;
    for (char **key = keys; *key; key++)
        has_key |= agent_settings_get(settings, *key) != NULL;
    if (json_member_is(description, "identity", "google")) {
        if (!cloud_identity_find_google(settings, identity, values, error))
            return false;
    } else if (json_member_is(description, "identity", "aws")) {
        if (!cloud_identity_find_aws(settings, has_key ? NULL : identity, values, error))
            return false;
    } else if (!has_key) {
        return fail(error,
                    "there is no key, and Postern cannot sign in there in another way; "
                    "set $%s",
                    *keys);
    }
    if (!identity->name)
        return true;
    /* The providers are granted for a made-up key, which the edge then exchanges. */
    g_autofree char *made_up =
        egress_make_placeholder(span_of("MadeUpKeyOfFortyLettersAndDigits01234567"));
    settings->variables = g_environ_setenv(settings->variables, identity->name, made_up, TRUE);
    settings->cloud->key_variable = g_strdup(*keys);
    return true;
}

static bool check_supported(const AgentSettings *settings, const json_t *description,
                            GError **error)
{
    if (!settings->sources->read)
        return fail(error, "a server's runs cannot use a cloud's own sign-in; use a gateway that "
                           "takes a key");
    g_auto(GStrv) names = json_to_strv(json_object_get(description, "unsupported"));
    for (char **name = names; *name; name++)
        if (is_on(settings, *name))
            return fail(error,
                        "Postern cannot set that up together with $%s; unset it, or pass both with "
                        "--env, and the key with --credential NAME=HOST",
                        *name);
    return true;
}

/* Removes the preset's providers. Returns the headers that the user has set for them. */
static json_t *drop_usual_providers(AgentSettings *settings)
{
    json_t *headers = json_object();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, settings->gateways);
    for (void *gateway; g_hash_table_iter_next(&iterator, NULL, &gateway);)
        json_object_update(headers, ((Gateway *)gateway)->headers);
    g_hash_table_remove_all(settings->gateways);
    json_object_set_new(settings->preset->spec, "providers", json_object());
    return headers;
}

static bool set_up(AgentSettings *settings, const json_t *description, GError **error)
{
    Cloud *cloud = settings->cloud;
    g_autoptr(json_t) values = json_object();
    if (!check_supported(settings, description, error) ||
        !find_credential(settings, description, values, error))
        return false;
    const char *name;
    json_t *member;
    json_object_foreach (json_object_get(description, "values"), name, member)
        if (!find_value(settings, name, member, values, error))
            return false;
    g_autoptr(json_t) filled = fill(description, values);
    cloud->title = g_strdup(json_get_text(filled, "title"));
    cloud->region = g_strdup(json_get_string(values, "region"));
    cloud->headers = drop_usual_providers(settings);
    json_object_foreach (json_object_get(filled, "env"), name, member)
        cloud->env = g_environ_setenv(cloud->env, name, json_string_value(member), TRUE);
    add_files(settings, filled);
    add_providers(settings, description, values, "");
    return take_variables(settings, description, values, error);
}

bool cloud_choose(AgentSettings *settings, const char *name, const char *origin, GError **error)
{
    g_autoptr(json_t) description = describe(name);
    settings->cloud = g_new0(Cloud, 1);
    settings->cloud->origin = g_strdup(origin);
    g_free(settings->login_conflict);
    settings->login_conflict = g_strdup(origin);
    return set_up(settings, description, error) ||
           fail_prefix(error, "%s sends %s to a cloud, but ", origin, settings->preset->name);
}

bool cloud_add_gateways(AgentSettings *settings, GError **error)
{
    const Cloud *cloud = settings->cloud;
    json_t *providers = json_object_get(settings->preset->spec, "providers"), *provider;
    bool has_own_gateway = g_hash_table_size(settings->gateways) > 0;
    const char *name;
    void *next;
    json_object_foreach_safe(providers, next, name, provider)
    {
        json_t *form = json_object_get(provider, "gateway");
        if (g_hash_table_contains(settings->gateways, name))
            continue;
        /* A key that is meant for the user's gateway must not go to the cloud's other hosts. */
        if (has_own_gateway && !json_object_get(form, "variables")) {
            json_object_del(providers, name);
            continue;
        }
        if (!json_object_get(form, "always_set"))
            json_object_del(form, "variables");
        g_autofree char *url = g_strconcat("https://", json_get_text(provider, "host"), NULL);
        Gateway *gateway = reader_set_url(settings, name, url, cloud->origin);
        gateway->is_at_preset_host = gateway->is_named_by_operator = true;
        json_object_update(gateway->headers, cloud->headers);
        if (!base_url_parse(url, &gateway->url, error))
            return fail_prefix(error, "%s: ", cloud->origin);
    }
    return true;
}
