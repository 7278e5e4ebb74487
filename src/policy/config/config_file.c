/* Implements config_add_file() of config.h. It walks the YAML tree of a config file, and adds a
 * Setting for each value, as the key's row in config_keys.c directs. A repository's file is not
 * trusted, and a key that a repository may never set is refused here. Every error begins with the
 * file and the line. */
#include "base/text.h"
#include "base/yaml.h"
#include "policy/config/config.h"
#include "policy/egress/route.h"

typedef struct {
    Config *config;
    ConfigSource source;
    const char *path;
} File;

#define fail_at(file, node, error, ...) \
    (error_set(error, __VA_ARGS__), fail_prefix(error, "%s:%u: ", (file)->path, (node)->line))

static bool wrong_kind(const File *file, const YamlNode *node, const char *name, const char *wanted,
                       GError **error)
{
    static const char *const kinds[] = {"nothing", "a single value", "a list", "a map"};
    return fail_at(file, node, error, "%s: expected %s, and found %s", name, wanted,
                   kinds[node->kind]);
}

static bool unknown_key(const File *file, const YamlNode *node, const char *const *known,
                        GError **error)
{
    const char *nearest = text_nearest(node->key, known);
    if (nearest)
        return fail_at(file, node, error, "unknown key \"%.80s\"; did you mean \"%s\"?", node->key,
                       nearest);
    g_autofree char *list = g_strjoinv(", ", (char **)known);
    return fail_at(file, node, error, "unknown key \"%.80s\"; the keys here are %s", node->key,
                   list);
}

static char *resolve_path(const File *file, const char *path)
{
    if (g_str_has_prefix(path, "~/"))
        return g_build_filename(g_get_home_dir(), path + 2, NULL);
    g_autofree char *dir = g_path_get_dirname(file->path);
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(dir, path, NULL);
}

static bool add(const File *file, ConfigKey key, const YamlNode *node, const char *text,
                json_t *details, GError **error)
{
    g_autofree char *origin = g_strdup_printf("%s:%u", file->path, node->line);
    g_autofree char *path = config_keys[key].is_path ? resolve_path(file, text) : NULL;
    g_autoptr(Setting) setting =
        setting_new_detailed(key, file->source, origin, path ?: text, details, error);
    if (!setting)
        return false;
    config_add(file->config, setting);
    return true;
}

/* Whether a value looks like a list that lacks YAML's list syntax: "key: a, b", or several lines
 * with no dashes, which YAML joins with spaces. */
static bool lacks_list_marks(const ConfigKeyInfo *info, const YamlNode *node)
{
    return info->shape == SHAPE_LIST && node->key && !node->quoted &&
           (strstr(node->text, ", ") || node->wraps);
}

static bool add_text(const File *file, ConfigKey key, const YamlNode *node, GError **error)
{
    const ConfigKeyInfo *info = &config_keys[key];
    if (node->kind != NODE_TEXT)
        return wrong_kind(file, node, info->name, "a single value", error);
    /* A list of patterns that YAML read as one value would match nothing, and so protect
     * nothing. */
    bool is_listed = info->shape == SHAPE_LIST || (info->shape == SHAPE_PAIRS && node->key);
    g_autofree char *text = g_strdup(node->text);
    if (is_listed && g_str_has_suffix(text, "\n"))
        g_strchomp(text);
    if (!*text)
        return fail_at(file, node, error, "%s: the value is empty", info->name);
    if (is_listed && (strchr(text, '\n') || lacks_list_marks(info, node)))
        return fail_at(file, node, error,
                       "%s: this is one value to YAML, and looks like several\n"
                       "for a list, put each value on a line of its own after \"- \"; for a single "
                       "value, put it in quotes",
                       info->name);
    return add(file, key, node, text, NULL, error);
}

static bool read_routes(const File *file, const YamlNode *list, json_t *details, GError **error)
{
    /* An empty list could be taken for the whole host, or for none of it. */
    if (list->kind != NODE_LIST || list->members->len == 0)
        return fail_at(file, list, error, "routes: expected a list, such as [\"GET /v1/**\"]");
    json_t *routes = json_array();
    json_object_set_new(details, "routes", routes);
    for (guint i = 0; i < list->members->len; i++) {
        const YamlNode *route = list->members->pdata[i];
        if (route->kind != NODE_TEXT)
            return wrong_kind(file, route, "routes", "a method and a path", error);
        if (!route_check(route->text, error))
            return fail_prefix(error, "%s:%u: routes: ", file->path, route->line);
        json_array_append_new(routes, json_text(route->text));
    }
    return true;
}

static bool read_switch(const File *file, const YamlNode *node, json_t *details, GError **error)
{
    Span text = span_of(node->kind == NODE_TEXT ? node->text : "");
    bool on = span_is_caseless(text, "true");
    if (!on && !span_is_caseless(text, "false"))
        return fail_at(file, node, error, "%s: expected true or false", node->key);
    json_object_set_new(details, node->key, json_boolean(on));
    return true;
}

static bool add_host_map(const File *file, ConfigKey key, const YamlNode *map, GError **error)
{
    static const char *const known[] = {"host", "routes", "inspect", "tcp", NULL};
    const YamlNode *host = NULL;
    g_autoptr(json_t) details = json_object();
    for (guint i = 0; i < map->members->len; i++) {
        const YamlNode *member = map->members->pdata[i];
        if (!g_strv_contains(known, member->key))
            return unknown_key(file, member, known, error);
        if (g_str_equal(member->key, "host"))
            host = member;
        else if (!(g_str_equal(member->key, "routes") ? read_routes : read_switch)(file, member,
                                                                                   details, error))
            return false;
    }
    if (!host)
        return fail_at(file, map, error, "%s: this entry has no \"host\"", config_keys[key].name);
    if (host->kind != NODE_TEXT)
        return wrong_kind(file, host, "host", "a single value", error);
    return add(file, key, host, host->text, json_object_size(details) ? details : NULL, error);
}

/* "NAME: VALUE" is NAME=VALUE, a list is joined with commas, and "NAME:" is NAME alone. */
static bool add_pair(const File *file, ConfigKey key, const YamlNode *node, GError **error)
{
    const char *name = config_keys[key].name;
    if (node->kind == NODE_MAP)
        return wrong_kind(file, node, name, "a value or a list", error);
    g_autoptr(GString) word = g_string_new(node->key);
    if (node->kind != NODE_EMPTY)
        g_string_append_printf(word, "=%s", node->text ?: "");
    for (guint i = 0; i < node->members->len; i++) {
        const YamlNode *member = node->members->pdata[i];
        if (member->kind != NODE_TEXT)
            return wrong_kind(file, member, name, "a single value", error);
        g_string_append_printf(word, "%s%s", i > 0 ? "," : "", member->text);
    }
    return add(file, key, node, word->str, NULL, error);
}

static bool add_member(const File *file, ConfigKey key, const YamlNode *member, GError **error)
{
    ConfigShape shape = config_keys[key].shape;
    if (shape == SHAPE_NAMED) {
        g_autoptr(json_t) value = yaml_to_json(member);
        return add(file, key, member, member->key, value, error);
    }
    if (member->key)
        return add_pair(file, key, member, error);
    return shape == SHAPE_HOSTS && member->kind == NODE_MAP ? add_host_map(file, key, member, error)
                                                            : add_text(file, key, member, error);
}

static bool read_key(const File *file, ConfigKey key, const YamlNode *node, GError **error)
{
    const ConfigKeyInfo *info = &config_keys[key];
    if (file->source == FROM_REPOSITORY && info->right == REPOSITORY_NEVER)
        return fail_at(file, node, error,
                       "a repository cannot set \"%s\", trusted or not\n"
                       "move it to your own config.yaml%s%s",
                       info->name, info->flag ? ", or use " : "", info->flag ?: "");
    if (info->shape == SHAPE_NAMED && node->kind != NODE_MAP && node->kind != NODE_EMPTY)
        return wrong_kind(file, node, info->name, "a map of names", error);
    if (info->shape == SHAPE_ONE || node->kind == NODE_TEXT)
        return add_text(file, key, node, error);
    if (node->kind == NODE_MAP && info->shape != SHAPE_PAIRS && info->shape != SHAPE_NAMED)
        return wrong_kind(file, node, info->name, "a list", error);
    for (guint i = 0; i < node->members->len; i++)
        if (!add_member(file, key, node->members->pdata[i], error))
            return false;
    return true;
}

/* The keys directly under `prefix`, which is empty or ends with a dot. */
static char **keys_under(const char *prefix)
{
    GPtrArray *names = g_ptr_array_new();
    for (ConfigKey key = 0; key < KEY_COUNT; key++) {
        if (!g_str_has_prefix(config_keys[key].name, prefix))
            continue;
        const char *rest = config_keys[key].name + strlen(prefix);
        g_autofree char *name = g_strndup(rest, strcspn(rest, "."));
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
}

/* Reports an unknown key. A real key at the wrong level is a likelier mistake than a misspelling,
 * so that is suggested first. */
static bool stray_key(const File *file, const YamlNode *node, const char *const *known,
                      GError **error)
{
    g_autofree char *ending = g_strconcat(".", node->key, NULL);
    for (ConfigKey key = 0; key < KEY_COUNT; key++) {
        const char *name = config_keys[key].name, *dot = strrchr(name, '.');
        if (dot && (g_str_has_suffix(name, ending) || g_str_equal(name, node->key)))
            return fail_at(file, node, error,
                           "unknown key \"%s\"; did you mean \"%s\", indented under \"%.*s\"?",
                           node->key, dot + 1, (int)(dot - name), name);
    }
    return unknown_key(file, node, known, error);
}

static bool read_section(const File *file, const char *section, const YamlNode *map, GError **error)
{
    if (map->kind != NODE_MAP && map->kind != NODE_EMPTY)
        return wrong_kind(file, map, section ?: "the file", "lines of the form \"key: value\"",
                          error);
    g_autofree char *prefix = section ? g_strconcat(section, ".", NULL) : g_strdup("");
    g_auto(GStrv) known = keys_under(prefix);
    for (guint i = 0; i < map->members->len; i++) {
        const YamlNode *node = map->members->pdata[i];
        if (!g_strv_contains((const char *const *)known, node->key))
            return stray_key(file, node, (const char *const *)known, error);
        g_autofree char *name = g_strconcat(prefix, node->key, NULL);
        ConfigKey key = config_key_named(name);
        if (g_str_equal(name, "setup") && node->kind == NODE_TEXT)
            key = KEY_SETUP_RUN;
        if (g_str_equal(name, "isolation") && node->kind == NODE_TEXT)
            key = file->source == FROM_REPOSITORY ? KEY_ISOLATION_MINIMUM : KEY_ISOLATION;
        if (!(key < KEY_COUNT ? read_key(file, key, node, error)
                              : read_section(file, name, node, error)))
            return false;
    }
    return true;
}

bool config_add_file(Config *config, ConfigSource source, const char *path, Span bytes,
                     GError **error)
{
    g_autoptr(YamlNode) root = yaml_read(path, bytes, error);
    return root && read_section(&(File){config, source, path}, NULL, root, error);
}
