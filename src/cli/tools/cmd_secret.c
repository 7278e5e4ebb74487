/* `postern secret`: sets, lists and removes project variables and model keys in the encrypted
 * secret store, and rotates the store's key. No command prints a value. */
#include "base/scrub.h"
#include "base/secret.h"
#include "cli/commands.h"
#include "cli/tools/store_flags.h"
#include "policy/agents/preset.h"
#include "term/print.h"
#include "term/value_input.h"

typedef enum {
    VERB_SET,
    VERB_LS,
    VERB_RM,
    VERB_ROTATE,
} Verb;

static const VerbSyntax verbs[] = {
    [VERB_SET] = {"set", 1},
    [VERB_LS] = {"ls", 0},
    [VERB_RM] = {"rm", 1},
    [VERB_ROTATE] = {"rotate", 0},
    {NULL},
};

typedef struct {
    StoreFlags store;
    char **hosts;
    gboolean model;
} Options;

static void options_clear(Options *options)
{
    store_flags_clear(&options->store);
    g_strfreev(options->hosts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

/* Returns an entry with no value for the secret `name`. The error does not quote `name`, since
 * the user may have typed NAME=VALUE. */
static json_t *name_entry(const Options *options, const char *name, GError **error)
{
    if (!g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]{0,127}$", name,
                              G_REGEX_DOLLAR_ENDONLY | G_REGEX_RAW, 0)) {
        error_set(error,
                  "expected the name of a variable, such as API_KEY; the value goes on stdin");
        return NULL;
    }
    g_autofree char *scope = store_flags_scope(&options->store, options->model ? "user" : "repo",
                                               !options->model, error);
    return scope ? json_pack("{s:s, s:s, s:s, s:{}}", "class",
                             options->model ? CLASS_MODEL : CLASS_VARIABLE, "scope", scope, "name",
                             name, "meta")
                 : NULL;
}

static void warn(const Options *options, const char *name, const char *value)
{
    bool is_provider = preset_is_provider_key(options->store.config, name);
    if (options->model && !is_provider)
        term_say(
            "warning: no agent's preset reads $%s, so no run will use this key; check its name",
            name);
    if (!options->model && !options->hosts &&
        (is_provider || g_str_has_prefix(value, "sk-ant-") || g_str_has_prefix(value, "sk-proj-")))
        term_say(
            "warning: this is a model provider's key, and every run can now read it\n"
            "to keep it outside the sandbox: postern secret rm %s; postern secret set --model %s",
            name, name);
    if (!options->model && !options->hosts && strlen(value) < SCRUB_SECRET_BYTES_MIN)
        term_say("warning: a value under %d bytes is neither redacted nor looked for by the gate",
                 SCRUB_SECRET_BYTES_MIN);
}

static bool set(const Options *options, json_t *entry, GError **error)
{
    const char *name = json_get_string(entry, "name");
    if (options->hosts && !store_entry_set_hosts(entry, options->hosts, error))
        return false;
    g_autofree char *label = g_strconcat("the value of ", name, NULL);
    g_autofree char *value = value_input_read(label, SECRET_BYTES_MAX, error);
    if (!value || !store_entry_set_value(entry, value, error))
        return false;
    g_autoptr(json_t) entries = json_pack("[O]", entry);
    if (!vault_set(&options->store.vault, entries, error))
        return false;
    term_say("%s is stored in the scope %s; %s", name, json_get_string(entry, "scope"),
             options->hosts || options->model ? "runs get a placeholder for it"
                                              : "runs there can read it");
    warn(options, name, json_get_string(entry, "value"));
    return true;
}

static bool rotate(const Options *options, GError **error)
{
    g_autoptr(json_t) answer = vault_rotate(&options->store.vault, error);
    json_int_t count = json_get_integer(answer, "count");
    if (answer)
        term_say("%lld secret%s now under the key %s", count, count == 1 ? " is" : "s are",
                 json_get_string(answer, "key"));
    return answer != NULL;
}

static bool perform(const Options *options, Verb verb, const char *name, GError **error)
{
    if (verb == VERB_LS)
        return store_flags_list(&options->store, NULL, error);
    if (verb == VERB_ROTATE)
        return rotate(options, error);
    g_autoptr(json_t) entry = name_entry(options, name, error);
    return entry && (verb == VERB_SET ? set(options, entry, error)
                                      : vault_remove(&options->store.vault, entry, error));
}

int command_secret(char ***argv)
{
    g_auto(Options) options = {0};
    const GOptionEntry entries[] = {
        {"scope", 0, 0, G_OPTION_ARG_FILENAME, &options.store.scope,
         "Which runs get the secret; default: repo, or user for a model key",
         "repo|project:NAME|user|channel:NAME|org"},
        {"host", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.hosts,
         "Give runs a placeholder, and send the real value only to this host", "HOST"},
        {"model", 0, 0, G_OPTION_ARG_NONE, &options.model,
         "The secret is an agent's API key for its model", NULL},
        STORE_FLAGS(options.store),
        {NULL}};
    if (!command_parse(argv, "set NAME | ls | rm NAME | rotate",
                       "Stores secrets for runs. A value is read from stdin, and is never shown.",
                       entries))
        return EXIT_USAGE;
    int verb = command_match_verb(*argv, verbs);
    if (verb < 0) {
        term_say("usage: postern secret set NAME (the value goes on stdin), ls, rm NAME or rotate");
        return EXIT_USAGE;
    }
    g_autoptr(GError) error = NULL;
    if (store_flags_open(&options.store, &error) &&
        perform(&options, (Verb)verb, (*argv)[2], &error))
        return 0;
    term_say("%s", error->message);
    return 1;
}
