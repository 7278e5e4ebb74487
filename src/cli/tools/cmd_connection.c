/* `postern connection add`, `ls` and `rm`. A connection is an agent's subscription login,
 * imported from the agent's own file into Postern's secret store. */
#include "base/fd.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/exposure.h"
#include "credentials/connection.h"
#include "policy/agents/login.h"
#include "run/plan/run_policy.h"
#include "state/state.h"
#include "term/print.h"

#include <fcntl.h>

typedef struct {
    const char *name;
    char *agent;
    char *from;
    char *config;
    gboolean replace;
    gboolean accepts;
} AddOptions;

static void add_options_clear(AddOptions *options)
{
    g_free(options->agent);
    g_free(options->from);
    g_free(options->config);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AddOptions, add_options_clear)

static int print_error(const GError *error)
{
    term_say("%s", error->message);
    return EXIT_USAGE;
}

static json_t *read_login(const char *path, GError **error)
{
    g_autoptr(GString) text = file_read(AT_FDCWD, path, CONNECTION_BYTES_MAX, error);
    if (!text) {
        g_prefix_error(error, "log in with the agent first, or name its file with --from: ");
        return NULL;
    }
    Span bytes = span_of_string(text);
    /* The parser's error is dropped, since it would quote the secret file. */
    g_autoptr(json_t) file = json_parse(span_without_bom(bytes), NULL);
    explicit_bzero(text->str, text->len);
    if (!json_is_object(file)) {
        error_set(error, "%s is not a JSON object", path);
        return NULL;
    }
    return g_steal_pointer(&file);
}

static json_t *import(AddOptions *options, GError **error)
{
    g_autoptr(Config) config = operator_config_load(options->config, NULL, error);
    if (!config || !preset_check_own(config, error))
        return NULL;
    g_autoptr(Preset) preset = preset_named(config, options->agent ?: options->name, error);
    if (!preset) {
        g_prefix_error(error, "--agent: ");
        return NULL;
    }
    const json_t *login = login_spec(preset->name, preset->spec, error);
    if (!login)
        return NULL;
    if (!options->from)
        options->from = g_build_filename(g_get_home_dir(), json_get_string(login, "file"), NULL);
    g_autoptr(json_t) file = read_login(options->from, error);
    json_t *connection = file ? login_import(preset, options->name, file, error) : NULL;
    if (file && !connection)
        g_prefix_error(error, "%s: ", options->from);
    return connection;
}

/* Replacing a connection needs --replace. Postern may have used up the refresh token in the
 * agent's file, and importing that file again would then lose the only token that works. */
static bool store(const AddOptions *options, const json_t *connection, GError **error)
{
    g_autofree char *state = state_dir(error);
    AUTO_CLOSE int lock = state ? connection_lock(state, NULL, error) : -1;
    g_autoptr(Config) config = lock < 0 ? NULL : operator_config_load(options->config, NULL, error);
    Vault vault = {state, config};
    g_autoptr(json_t) rows = config ? connection_list(&vault, error) : NULL;
    for (size_t i = 0; !options->replace && i < json_array_size(rows); i++)
        if (g_str_equal(json_get_string(json_array_get(rows, i), "name"), options->name))
            return fail(error,
                        "there is already a connection \"%s\"; to replace it, log in with the "
                        "agent again and add --replace",
                        options->name);
    return rows && connection_save(&vault, connection, error);
}

static int add(char ***argv)
{
    g_auto(AddOptions) options = {0};
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionArg none = G_OPTION_ARG_NONE;
    const GOptionEntry entries[] = {
        {"agent", 0, 0, text, &options.agent, "The agent that the login is for; default: NAME",
         "AGENT"},
        {"from", 0, 0, text, &options.from, "The agent's login file, if not in its usual place",
         "FILE"},
        {"config", 0, 0, text, &options.config,
         "Read agent presets from this, not your config.yaml", "FILE"},
        {"replace", 0, 0, none, &options.replace, "Replace a connection of that name", NULL},
        {"accept-exposure", 0, 0, none, &options.accepts,
         "Accept that runs can read a login that cannot be brokered", NULL},
        {NULL},
    };
    if (!command_parse(argv, "NAME", "Imports an agent's subscription login.", entries))
        return EXIT_USAGE;
    if (g_strv_length(*argv) != 2) {
        term_say("give one name for the connection\nfor example: postern connection add codex");
        return EXIT_USAGE;
    }
    options.name = (*argv)[1];
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) connection = import(&options, &error);
    if (!connection ||
        (login_is_exposed(connection) && !exposure_accept(options.accepts, &error)) ||
        !store(&options, connection, &error))
        return print_error(error);
    term_say("added %s, %s; to use it: postern run --connection %s ...", options.name,
             json_get_string(connection, "mode"), options.name);
    if (!login_is_exposed(connection))
        term_say(
            "the login's refresh token works only once, and Postern will use it: stop using %s\n"
            "to run %s outside Postern as well, log in again there",
            options.from, json_get_string(connection, "agent"));
    return 0;
}

static int list(char ***argv)
{
    gboolean as_json = FALSE;
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print a JSON array", NULL}, {NULL}};
    if (!command_parse(argv, "", "Lists the connections.", entries))
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    g_autofree char *state = state_dir(&error);
    g_autoptr(json_t) rows = state ? connection_list(&(Vault){state}, &error) : NULL;
    if (!rows)
        return print_error(error);
    for (size_t i = 0; !as_json && i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        term_print(stdout, STYLE_PLAIN, "%-15s %-11s %s", json_get_string(row, "name"),
                   json_get_string(row, "agent"), json_get_string(row, "mode"));
        term_end_line(stdout);
    }
    if (as_json)
        term_print_json(rows);
    return 0;
}

static int forget(char ***argv)
{
    if (!command_parse(argv, "NAME", "Removes a connection. It does not log out at the provider.",
                       (const GOptionEntry[]){{NULL}}))
        return EXIT_USAGE;
    if (g_strv_length(*argv) != 2) {
        term_say("name one connection to remove; `postern connection ls` lists them");
        return EXIT_USAGE;
    }
    g_autoptr(GError) error = NULL;
    g_autofree char *state = state_dir(&error);
    AUTO_CLOSE int lock = state ? connection_lock(state, NULL, &error) : -1;
    g_autoptr(Config) config = config_new();
    return lock >= 0 && connection_remove(&(Vault){state, config}, (*argv)[1], &error)
               ? 0
               : print_error(error);
}

int command_connection(char ***argv)
{
    static const CommandVerb verbs[] = {{"add", add}, {"ls", list}, {"rm", forget}, {NULL}};
    return command_run_verb(
        argv, verbs, "add NAME | ls | rm NAME",
        "Stores agents' subscription logins, for `postern run --connection NAME`.");
}
