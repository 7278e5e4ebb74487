#include "policy/agents/preset_schema.h"

#include "base/text.h"
#include "policy/agents/base_url.h"
#include "policy/agents/template.h"
#include "policy/config/config.h"
#include "policy/egress/host_pattern.h"
#include "policy/egress/route.h"

typedef bool (*Check)(json_t *value, GError **error);

typedef enum {
    ONE,
    LIST,
    MAP,
} Shape;

typedef struct {
    const char *key;
    Shape shape;
    Check check; /* of the value, or of each member */
    bool required;
    bool (*check_name)(const char *name, GError **error); /* of each key of a map */
} Field;

/* Each check's message starts with ": ", so that the keys above it can be put in front. */

static bool is_text(json_t *value, GError **error)
{
    if (json_string_length(value) == 0)
        return fail(error, ": expected some text");
    return !strpbrk(json_string_value(value), "\r\n") || fail(error, ": expected one line");
}

static bool is_host(json_t *value, GError **error)
{
    HostPattern pattern;
    return is_text(value, error) &&
           (host_pattern_parse(json_string_value(value), &pattern, error) ||
            fail_prefix(error, ": "));
}

static bool is_route(json_t *value, GError **error)
{
    return is_text(value, error) &&
           (route_check(json_string_value(value), error) || fail_prefix(error, ": "));
}

static bool is_url_path(json_t *value, GError **error)
{
    g_autofree char *route = g_strconcat("POST ", json_string_value(value), NULL);
    return route_check(route, NULL) || fail(error, ": expected a path, such as /oauth/token");
}

static bool names_variable(const char *name, GError **error)
{
    return config_check_variable(name, error) || fail_prefix(error, ": ");
}

static bool is_variable(json_t *value, GError **error)
{
    return names_variable(json_string_value(value) ?: "", error);
}

static bool names_home_file(const char *path, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    bool plain = parts[0] != NULL;
    for (char **part = parts; *part; part++)
        plain &= !g_strv_contains((const char *const[]){"", ".", "..", "~", NULL}, *part);
    return plain ||
           fail(error,
                ": expected a path relative to the home directory, such as .config/tool.json");
}

static bool is_home_file(json_t *value, GError **error)
{
    return names_home_file(json_string_value(value) ?: "", error);
}

static bool names_program(const char *name, GError **error)
{
    return (!strchr(name, '/') && names_home_file(name, NULL)) ||
           fail(error, ": expected the name of a program, such as rg");
}

static bool is_value(json_t *value, GError **error)
{
    if (json_is_object(value) || json_is_array(value))
        return fail(error, ": expected some text");
    return template_check(value, TEMPLATE_VARIABLE, error) || fail_prefix(error, ": ");
}

static bool is_content(json_t *value, GError **error)
{
    return template_check(value, TEMPLATE_FILE, error) || fail_prefix(error, ": ");
}

static bool check_field(const Field *field, json_t *value, GError **error)
{
    if (field->shape == ONE)
        return field->check(value, error);
    if (field->shape == LIST ? !json_is_array(value) : !json_is_object(value))
        return fail(error, ": expected a %s", field->shape == LIST ? "list" : "map");
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!field->check(json_array_get(value, i), error))
            return fail_prefix(error, "[%zu]", i);
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member)
        if ((field->check_name && !field->check_name(key, error)) || !field->check(member, error))
            return fail_prefix(error, ".%s", key);
    return true;
}

static bool check_keys(const Field *fields, json_t *map, GError **error)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (const Field *field = fields; field->key; field++)
        g_ptr_array_add(keys, (void *)field->key);
    g_ptr_array_add(keys, NULL);
    const char *const *known = (const char *const *)keys->pdata;
    const char *key;
    json_t *value;
    json_object_foreach (map, key, value) {
        if (g_strv_contains(known, key))
            continue;
        const char *nearest = text_nearest(key, known);
        g_autofree char *all = g_strjoinv(", ", (char **)known);
        return nearest ? fail(error, ": unknown key \"%s\"; did you mean \"%s\"?", key, nearest)
                       : fail(error, ": unknown key \"%s\"; the keys here are %s", key, all);
    }
    return true;
}

static bool check_map(const Field *fields, json_t *map, GError **error)
{
    if (!json_is_object(map))
        return fail(error, ": expected a map");
    if (!check_keys(fields, map, error))
        return false;
    for (const Field *field = fields; field->key; field++) {
        json_t *value = json_object_get(map, field->key);
        if (field->required && (!value || (json_is_array(value) && !json_array_size(value))))
            return fail(error, ": \"%s\" is missing", field->key);
        if (value && !check_field(field, value, error))
            return fail_prefix(error, ".%s", field->key);
    }
    return true;
}

static bool is_base_url(json_t *value, GError **error)
{
    BaseUrl url;
    return is_text(value, error) &&
           (base_url_parse(json_string_value(value), &url, error) || fail_prefix(error, ": "));
}

static bool is_gateway(json_t *value, GError **error)
{
    static const Field fields[] = {
        {"variables", LIST, is_variable},
        {"path", ONE, is_url_path},
        {"routes", LIST, is_route},
        {"pass", LIST, is_variable},
        {"files", MAP, is_content, false, names_home_file},
        {NULL},
    };
    return check_map(fields, value, error);
}

/* A provider needs a "host" or a "gateway". With only the latter, it is used only when the user
 * sets a base URL. */
static bool check_place(const json_t *provider, GError **error)
{
    if (json_object_get(provider, "gateway"))
        return true;
    if (json_object_get(provider, "base_url"))
        return fail(error, ": \"gateway\" is missing; with \"base_url\" it is needed, to say how "
                           "the agent is told that URL");
    return json_object_get(provider, "host") || fail(error, ": \"host\" is missing");
}

static bool is_provider(json_t *value, GError **error)
{
    static const Field fields[] = {
        {"host", ONE, is_host},
        {"base_url", ONE, is_base_url},
        {"gateway", ONE, is_gateway},
        {"credentials", LIST, is_variable},
        {"model_routes", LIST, is_route},
        {"routes", LIST, is_route},
        {"web_routes", LIST, is_route},
        {"unneeded_routes", LIST, is_route},
        {"env", MAP, is_value, false, names_variable},
        {"files", MAP, is_content, false, names_home_file},
        {NULL},
    };
    return check_map(fields, value, error) && check_place(value, error) &&
           (json_array_size(json_object_get(value, "model_routes")) ||
            json_array_size(json_object_get(value, "routes")) ||
            fail(error, ": \"model_routes\" is missing"));
}

static bool is_login_provider(json_t *value, GError **error)
{
    return is_provider(value, error) &&
           (!json_object_get(value, "gateway") || fail(error, ": a login cannot have a gateway"));
}

static bool is_broker(json_t *value, GError **error)
{
    static const Field fields[] = {
        {"token_host", ONE, is_host, true},
        {"token_path", ONE, is_url_path, true},
        {"client_id", ONE, is_text, true},
        {"access_token", ONE, is_text, true},
        {"refresh_token", ONE, is_text, true},
        {"claims", LIST, is_text},
        {NULL},
    };
    return check_map(fields, value, error);
}

static bool is_login(json_t *value, GError **error)
{
    static const Field fields[] = {
        {"file", ONE, is_home_file, true},
        {"secrets", LIST, is_text, true},
        {"providers", MAP, is_login_provider, true},
        {"broker", ONE, is_broker},
        {"pass", LIST, is_variable},
        {"env", MAP, is_value, false, names_variable},
        {"files", MAP, is_content, false, names_home_file},
        {NULL},
    };
    return check_map(fields, value, error);
}

static bool is_word(json_t *value, GError **error)
{
    return json_is_string(value) || fail(error, ": expected some text");
}

static bool is_review(json_t *value, GError **error)
{
    static const Field fields[] = {
        {"command", LIST, is_word, true}, {"model_flag", ONE, is_text}, {"file", ONE, is_text},
        {"member", ONE, is_text},         {"hide", LIST, is_text},      {NULL},
    };
    return check_map(fields, value, error);
}

static bool is_task(json_t *value, GError **error)
{
    static const Field fields[] = {
        {"command", LIST, is_word, true}, {"resume", LIST, is_word}, {NULL}};
    return check_map(fields, value, error);
}

static bool is_resume(json_t *value, GError **error)
{
    static const Field fields[] = {
        {"arguments", LIST, is_word, true},
        {"no_terminal", LIST, is_word},
        {"newest", LIST, is_word},
        {"by_id", LIST, is_word},
        {"keep", LIST, is_word},
        {"once", LIST, is_word},
        {NULL},
    };
    return check_map(fields, value, error);
}

static bool is_tools(json_t *value, GError **error)
{
    static const Field fields[] = {
        {"always", MAP, is_content, false, names_home_file},
        {"no_web", MAP, is_content, false, names_home_file},
        {"no_github", MAP, is_content, false, names_home_file},
        {"no_push", MAP, is_content, false, names_home_file},
        {NULL},
    };
    return check_map(fields, value, error);
}

static bool is_mcp(json_t *value, GError **error)
{
    static const Field fields[] = {
        {"file", ONE, is_home_file, true},
        {"member", ONE, is_text, true},
        {"http", MAP, is_text},
        {"sse", MAP, is_text},
        {NULL},
    };
    return check_map(fields, value, error);
}

static bool is_home_files(json_t *value, GError **error)
{
    return check_field(&(Field){.shape = LIST, .check = is_home_file}, value, error);
}

static bool is_settings_source(json_t *value, GError **error)
{
    static const Field fields[] = {
        {"files", LIST, is_home_file, true},
        {"keep", LIST, is_text},
        {"unneeded", LIST, is_text},
        {NULL},
    };
    return check_map(fields, value, error);
}

static bool is_personal(json_t *value, GError **error)
{
    static const Field fields[] = {
        {"files", MAP, is_home_files},
        {"project_files", MAP, is_home_files},
        {"settings", LIST, is_settings_source},
        {"variables", LIST, is_variable},
        {NULL},
    };
    return check_map(fields, value, error);
}

bool preset_schema_check(const char *name, json_t *spec, GError **error)
{
    static const Field fields[] = {
        {"commands", LIST, is_text},
        {"packages", LIST, is_text},
        {"providers", MAP, is_provider},
        {"env", MAP, is_value, false, names_variable},
        {"files", MAP, is_content, false, names_home_file},
        {"programs", MAP, is_home_file, false, names_program},
        {"exclude", LIST, is_text},
        {"unneeded_hosts", LIST, is_host},
        {"settings", ONE, is_text},
        {"unsupported", LIST, is_variable},
        {"login", ONE, is_login},
        {"review", ONE, is_review},
        {"task", ONE, is_task},
        {"tools", ONE, is_tools},
        {"mcp", ONE, is_mcp},
        {"history", LIST, is_home_file},
        {"resume", ONE, is_resume},
        {"personal", ONE, is_personal},
        {NULL},
    };
    return check_map(fields, spec, error) || fail_prefix(error, "agents.%s", name);
}
