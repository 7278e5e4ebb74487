#include "personal/settings.h"

#include "base/file.h"
#include "base/tree.h"
#include "personal/mcp_servers.h"
#include "personal/tokens.h"
#include "policy/agents/preset.h"
#include "policy/agents/settings/formats.h"
#include "policy/agents/settings/reader.h"
#include "policy/agents/template.h"

#include <fcntl.h>
#include <stdlib.h>

static bool is_toml(const char *name)
{
    return g_str_has_suffix(name, ".toml");
}

/* Returns the path of a listed file. One that starts with "./" is at the top of the work tree,
 * where a link could lead to any file of the user's. */
static char *locate(const Personal *personal, const char *name)
{
    if (!g_str_has_prefix(name, "./"))
        return personal_host_path(personal, name);
    g_autofree char *path = personal->root ? g_strconcat(personal->root, name + 1, NULL) : NULL;
    g_autofree char *real = path ? realpath(path, NULL) : NULL;
    return g_strcmp0(real, path) == 0 ? g_steal_pointer(&path) : NULL;
}

static bool merge_file(const Personal *personal, const char *name, json_t *into, GError **error)
{
    g_autofree char *path = locate(personal, name);
    if (!path || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    g_autoptr(GString) text = file_read(AT_FDCWD, path, SETTINGS_FILE_BYTES_MAX, error);
    if (!text)
        return false;
    g_autoptr(json_t) values =
        (is_toml(name) ? format_toml : format_json)(span_of_string(text), error);
    preset_merge(into, values);
    return values || fail_prefix(error, "your settings in %s cannot be brought in: ", path);
}

/* Removes from `value` each text that may hold a credential. Returns false if `value` itself is
 * one. Members of lists are commands and rules, which people paste keys into. */
/* NOLINTNEXTLINE(misc-no-recursion): the parsers limit the depth */
static bool remove_tokens(Personal *personal, json_t *value, const char *name, bool is_in_list)
{
    const char *text = json_string_value(value);
    if (text && (is_in_list ? token_may_be_in(text) : token_is_in_url(text))) {
        policy_note(personal->policy->left, "a part of the setting %s (it may hold a token)", name);
        return false;
    }
    if (is_in_list && json_is_object(value) && json_object_size(value) == 0) {
        policy_note(personal->policy->left, "a list of tables in the setting %s", name);
        return false;
    }
    for (size_t i = json_array_size(value); i-- > 0;)
        if (!remove_tokens(personal, json_array_get(value, i), name, true))
            json_array_remove(value, i);
    const char *key;
    json_t *member;
    void *next;
    json_object_foreach_safe(value, next, key, member)
    {
        if (!remove_tokens(personal, member, name, false))
            json_object_del(value, key);
    }
    return true;
}

/* Moves the member at `path`, which is "NAME" or "NAME.NAME", from `from` to `to`. */
static void move_member(Personal *personal, json_t *from, json_t *to, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path, ".", 2);
    json_t *parent = keys[1] ? json_object_get(from, keys[0]) : from;
    const char *key = keys[1] ?: keys[0];
    json_t *value = json_object_get(parent, key);
    if (value && remove_tokens(personal, value, path, false)) {
        g_autoptr(json_t) one =
            keys[1] ? json_pack("{s:{s:O}}", keys[0], key, value) : json_pack("{s:O}", key, value);
        preset_merge(to, one);
    }
    json_object_del(parent, key);
}

/* The agent's file takes precedence over the environment, and --env over both. */
static void pass_variables(Personal *personal, json_t *in_file, bool from_environment)
{
    Policy *policy = personal->policy;
    g_auto(GStrv) names = json_to_strv(json_object_get(personal->list, "variables"));
    for (char **name = names; *name; name++) {
        g_autofree char *value = from_environment ? g_strdup(g_getenv(*name))
                                                  : reader_text(json_object_get(in_file, *name));
        if (value) {
            policy->env = g_environ_setenv(policy->env, *name, value, FALSE);
            policy_note(policy->brought, "$%s", *name);
        }
        json_object_del(in_file, *name);
    }
}

/* Names what remains of `rest`. A variable that the run has in some other way is not missing. */
static void note_the_rest(const Personal *personal, json_t *rest, const json_t *unneeded)
{
    Policy *policy = personal->policy;
    const char *key, *inner;
    json_t *value, *member;
    json_object_foreach (json_has_string(unneeded, "*") ? NULL : rest, key, value) {
        if (json_has_string(unneeded, key) || (json_is_object(value) && !json_object_size(value)))
            continue;
        if (!g_str_equal(key, "env")) {
            bool has_one = json_object_size(value) == 1;
            policy_note(policy->left, "the setting %s%s%s", key, has_one ? "." : "",
                        has_one ? json_object_iter_key(json_object_iter(value)) : "");
            continue;
        }
        json_object_foreach (value, inner, member)
            if (!g_environ_getenv(policy->env, inner) &&
                !g_environ_getenv(policy->agent->gateway_env, inner))
                policy_note(policy->left, "$%s", inner);
    }
}

/* Returns the key that a line of TOML sets, without quotes. */
static char *key_of_line(const json_t *line)
{
    const char *text = json_string_value(line) ?: "";
    GString *key = g_string_new_len(text, (gssize)strcspn(text, "="));
    g_string_replace(key, "\"", "", 0);
    return g_strstrip(g_string_free(key, FALSE));
}

/* TOML refuses a key that is set twice, so a line is added only for a key that has none. */
static void add_below_toml(json_t *lines, json_t *kept)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < json_array_size(lines); i++)
        g_hash_table_add(taken, key_of_line(json_array_get(lines, i)));
    g_autoptr(json_t) more = json_array();
    template_add_toml(more, NULL, kept);
    for (size_t i = 0; i < json_array_size(more); i++)
        if (g_hash_table_add(taken, key_of_line(json_array_get(more, i))))
            json_array_append(lines, json_array_get(more, i));
}

/* Adds `kept` to the agent's file `name`. What the file has already takes precedence. */
static void add_below(json_t *files, const char *name, json_t *kept)
{
    json_t *present = json_object_get(files, name);
    if (is_toml(name)) {
        json_t *lines = json_is_array(present) ? json_copy(present) : json_array();
        add_below_toml(lines, kept);
        json_object_set_new(files, name, lines);
    } else {
        preset_merge(kept, present);
        json_object_set(files, name, kept);
    }
}

/* A file that the user has mounted is shown whole, in place of a copy. */
static bool is_mounted(const Personal *personal, const char *name)
{
    g_autofree char *path = g_build_filename(personal->home, name, NULL);
    g_auto(GStrv) mounts = config_texts(personal->policy->config, KEY_MOUNTS);
    bool found = false;
    for (char **mount = mounts; *mount; mount++) {
        g_autofree char *absolute = g_canonicalize_filename(*mount, NULL);
        found |= path_is_within(path, absolute);
    }
    return found && g_file_test(path, G_FILE_TEST_EXISTS);
}

/* `source` is a member of the list's "settings". Its files are merged, and the result is written to
 * the first of them in the sandbox. */
static bool copy_source(Personal *personal, const json_t *source, GError **error)
{
    g_auto(GStrv) names = json_to_strv(json_object_get(source, "files"));
    g_autoptr(json_t) all = json_object(), kept = json_object();
    if (is_mounted(personal, names[0])) {
        policy_note(personal->policy->brought, "all of ~/%s (through --mount)", names[0]);
        return true;
    }
    for (char **name = names; *name; name++)
        if (!merge_file(personal, *name, all, error))
            return false;

    const json_t *mcp = json_object_get(personal->policy->agent->spec, "mcp");
    if (json_member_is(mcp, "file", names[0]))
        personal_take_servers(personal, all, json_get_string(source, "projects"), kept);
    pass_variables(personal, json_object_get(all, "env"), false);
    g_auto(GStrv) paths = json_to_strv(json_object_get(source, "keep"));
    for (char **path = paths; *path; path++)
        move_member(personal, all, kept, *path);
    if (g_strv_contains((const char *const *)paths, "*") &&
        remove_tokens(personal, all, names[0], false))
        json_object_update(kept, all);
    else
        note_the_rest(personal, all, json_object_get(source, "unneeded"));

    const char *model =
        json_get_string(kept, "model") ?: json_string_value(template_find(kept, "model.name"));
    if (model)
        policy_note(personal->policy->brought, "the model %s", model);
    if (json_object_size(kept) > 0) {
        policy_note(personal->policy->brought, "settings");
        add_below(personal->policy->agent->files, names[0], kept);
    }
    return true;
}

bool personal_copy_settings(Personal *personal, GError **error)
{
    const json_t *sources = json_object_get(personal->list, "settings");
    for (size_t i = 0; i < json_array_size(sources); i++)
        if (!copy_source(personal, json_array_get(sources, i), error))
            return false;
    pass_variables(personal, NULL, true);
    return true;
}
