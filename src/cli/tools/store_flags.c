#include "cli/tools/store_flags.h"

#include "credentials/stored_secrets.h"
#include "run/plan/run_policy.h"
#include "state/state.h"
#include "term/print.h"
#include "workspace/repository.h"

#define MASK "********"

bool store_flags_open(StoreFlags *flags, GError **error)
{
    g_autoptr(Config) given = setting_words_read(&flags->settings, error);
    flags->config = given ? operator_config_load(flags->config_path, given, error) : NULL;
    flags->state = flags->config ? state_dir(error) : NULL;
    flags->vault = (Vault){flags->state, flags->config};
    return flags->state != NULL;
}

char *store_flags_scope(const StoreFlags *flags, const char *default_scope, bool allows_repository,
                        GError **error)
{
    const char *given = flags->scope ?: default_scope;
    g_autofree char *scope = g_ascii_strdown(given, -1);
    if (allows_repository && g_str_equal(scope, "repo")) {
        g_autoptr(Repository) repository = repository_open(".", NULL);
        if (!repository)
            error_set(error, "the current directory is not in a git repository; go to one, or for "
                             "all of your runs, add --scope user");
        return repository ? stored_repo_scope(repository->origin, repository->common_dir) : NULL;
    }
    if (allows_repository && g_str_has_prefix(given, "repo:") && g_utf8_validate(given, -1, NULL))
        return g_strdup(given[strlen("repo:")] == '/' ? given : scope);
    if (g_regex_match_simple(allows_repository ? "^(org|user|(channel|project):[a-z0-9._-]{1,80})$"
                                               : "^(org|user|channel:[a-z0-9._-]{1,80})$",
                             scope, G_REGEX_DOLLAR_ENDONLY | G_REGEX_RAW, 0))
        return g_steal_pointer(&scope);
    error_set(error, "--scope must be org, channel:NAME%s",
              allows_repository ? ", user, project:NAME or repo" : " or user");
    return NULL;
}

static void print_entry(const json_t *entry)
{
    term_print(stdout, STYLE_BOLD, "%-23s ", json_get_string(entry, "name"));
    term_print(stdout, STYLE_PLAIN, "%-9s%s  %s", json_get_string(entry, "class"), MASK,
               json_get_string(entry, "scope"));
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(entry, "meta"), key, value) {
        g_auto(GStrv) words = json_to_strv(value);
        g_autofree char *joined = g_strjoinv(",", words);
        if (json_is_string(value) || *joined)
            term_print(stdout, STYLE_DIM, "  %s=%s", key, json_string_value(value) ?: joined);
    }
    term_end_line(stdout);
}

bool store_flags_list(const StoreFlags *flags, const char *class, GError **error)
{
    g_autoptr(json_t) all = vault_list(&flags->vault, error), shown = json_array();
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *entry = json_array_get(all, i);
        json_object_set_new(entry, "value", json_string(MASK));
        if (!class || g_str_equal(json_get_string(entry, "class"), class))
            json_array_append(shown, entry);
    }
    if (all && flags->json)
        term_print_json(shown);
    else if (all && json_array_size(shown) == 0)
        term_say("there are none stored; add one with `postern %s`",
                 class ? "mcp add" : "secret set");
    for (size_t i = 0; !flags->json && i < json_array_size(shown); i++)
        print_entry(json_array_get(shown, i));
    return all != NULL;
}

void store_flags_clear(StoreFlags *flags)
{
    setting_words_clear(&flags->settings);
    g_free(flags->config_path);
    g_free(flags->scope);
    g_free(flags->state);
    config_free(flags->config);
}
