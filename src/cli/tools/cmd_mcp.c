/* `postern mcp`: adds, imports, lists and removes the remote MCP (Model Context Protocol)
 * servers that runs may use. Each server is an entry in the secret store, with its credential
 * and its rules. */
#include "base/file.h"
#include "cli/commands.h"
#include "cli/tools/store_flags.h"
#include "policy/mcp.h"
#include "term/print.h"
#include "term/value_input.h"

#include <fcntl.h>

enum {
    IMPORT_BYTES_MAX = 1 << 20
};

typedef enum {
    VERB_ADD,
    VERB_IMPORT,
    VERB_LS,
    VERB_RM,
} Verb;

static const VerbSyntax verbs[] = {
    [VERB_ADD] = {"add", 2},
    [VERB_IMPORT] = {"import", 1},
    [VERB_LS] = {"ls", 0},
    [VERB_RM] = {"rm", 1},
    {NULL},
};

typedef struct {
    StoreFlags store;
    char *transport;
    char *header;
    gboolean bearer;
    char **tools;
    char **asks;
    char **profiles;
} Options;

static void options_clear(Options *options)
{
    store_flags_clear(&options->store);
    g_free(options->transport);
    g_free(options->header);
    g_strfreev(options->tools);
    g_strfreev(options->asks);
    g_strfreev(options->profiles);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

/* Stores the values of a flag as the list `rule` in `meta`. Each of `words` may hold several
 * names, separated by commas or spaces. `words` is NULL if the flag was not given. */
static bool set_rule(json_t *meta, const char *rule, char **words, GError **error)
{
    if (!words)
        return true;
    g_autofree char *joined = g_strjoinv(",", words);
    bool is_profiles = g_str_equal(rule, "profiles");
    g_autofree char *lower = g_ascii_strdown(joined, -1);
    g_auto(GStrv) names = g_strsplit_set(is_profiles ? lower : joined, ", ", -1);
    json_t *list = json_array();
    json_object_set_new(meta, rule, list);
    for (char **name = names; *name; name++)
        if (**name)
            json_array_append_new(list, json_text(*name));
    /* An empty list of tools validly allows none. An empty list of profiles would mean all. */
    return json_array_size(list) > 0 || !is_profiles ||
           fail(error, "--profile names nothing; give a profile's name, or leave the flag out for "
                       "all profiles");
}

/* Returns a checked entry for the secret store. `headers` maps header names to their values. */
static json_t *make_entry(const Options *options, const char *name, const char *url,
                          const char *transport, json_t *headers, GError **error)
{
    g_autofree char *scope = store_flags_scope(&options->store, "org", false, error);
    if (!scope)
        return NULL;
    g_autofree char *lower = g_ascii_strdown(transport, -1);
    g_autoptr(json_t) meta =
        json_pack("{s:o, s:o}", "url", json_text(url), "transport", json_text(lower));
    if (!set_rule(meta, "tools", options->tools, error) ||
        !set_rule(meta, "ask", options->asks, error) ||
        !set_rule(meta, "profiles", options->profiles, error))
        return NULL;
    return store_entry_new_server(scope, name, meta, headers, error);
}

static bool save(const Options *options, json_t *entries, GError **error)
{
    g_autoptr(json_t) others = vault_list(&options->store.vault, error);
    for (size_t i = 0; others && i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        g_auto(GStrv) kept = store_entry_merge_server(entry, others, error);
        if (!kept)
            return false;
        for (char **rule = kept; *rule; rule++)
            term_say("%s keeps its rule \"%s\"; to drop the rule, remove the server first",
                     json_get_string(entry, "name"), *rule);
        json_array_append(others, entry);
    }
    if (!others || !vault_set(&options->store.vault, entries, error))
        return false;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        term_say("%s is stored in the scope %s, for %s", json_get_string(entry, "name"),
                 json_get_string(entry, "scope"),
                 json_get_string(json_object_get(entry, "meta"), "url"));
    }
    return true;
}

static bool add(const Options *options, const char *name, const char *url, GError **error)
{
    /* A trial entry checks the options before the user is asked for a credential. */
    const char *transport = options->transport ?: g_str_has_suffix(url, "/sse") ? "sse" : "http";
    g_autoptr(json_t) headers = json_object(),
                      trial = make_entry(options, name, url, transport, headers, error);
    if (!trial)
        return false;
    if (options->header || options->bearer) {
        g_autofree char *value = value_input_read("the credential", MCP_VALUE_BYTES_MAX, error);
        g_autofree char *header = g_utf8_make_valid(options->header ?: "Authorization", -1);
        if (!value)
            return false;
        json_object_set_new(
            headers, header,
            json_sprintf("%s%s", options->bearer ? "Bearer " : "", g_strstrip(value)));
    }
    g_autoptr(json_t) entry = make_entry(options, name, url, transport, headers, error);
    g_autoptr(json_t) entries = entry ? json_pack("[O]", entry) : NULL;
    return entries && save(options, entries, error);
}

/* Expands ${NAME} and ${NAME:-DEFAULT} in a header of .mcp.json. The file may be a stranger's,
 * so the user is told which of their variables will be sent to `url`. */
static json_t *expand(const char *text, const char *url, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *start, *end; (start = strstr(text, "${")) && (end = strchr(start, '}'));
         text = end + 1) {
        g_autofree char *inside = g_strndup(start + 2, (size_t)(end - start - 2));
        g_auto(GStrv) parts = g_strsplit(*inside ? inside : "?", ":-", 2);
        const char *value = g_getenv(parts[0]) ?: parts[1];
        if (!value) {
            error_set(error,
                      "$%.80s is not set, and a header needs it; set the variable and try again",
                      parts[0]);
            return NULL;
        }
        if (g_getenv(parts[0]))
            term_say("$%s will be sent to %s", parts[0], url);
        g_string_append(g_string_append_len(out, text, start - text), value);
    }
    return json_text(g_string_append(out, text)->str);
}

static json_t *import_one(const Options *options, const char *name, json_t *server, GError **error)
{
    const char *url = json_get_string(server, "url"),
               *type = json_get_string(server, "type") ?: "http", *header;
    g_autoptr(json_t) headers = json_object();
    g_autoptr(json_t) trial = make_entry(
        options, name, url, g_str_has_prefix(type, "stream") ? "http" : type, headers, error);
    json_t *value;
    json_object_foreach (trial ? json_object_get(server, "headers") : NULL, header, value) {
        json_t *expanded = expand(json_string_value(value) ?: "", url, error);
        if (!expanded)
            return NULL;
        json_object_set_new(headers, header, expanded);
    }
    return trial ? make_entry(options, name, url,
                              json_get_string(json_object_get(trial, "meta"), "transport"), headers,
                              error)
                 : NULL;
}

/* Imports the servers of a .mcp.json. The parser's error is dropped, since it could quote a
 * secret. */
static bool import(const Options *options, const char *path, GError **error)
{
    g_autoptr(GString) text = file_read(AT_FDCWD, path, IMPORT_BYTES_MAX, error);
    if (!text)
        return false;
    g_autoptr(json_t) file = json_parse(span_without_bom(span_of_string(text)), NULL);
    json_t *servers = json_object_get(file, "mcpServers"), *server;
    if (!json_is_object(servers))
        return fail(error,
                    "%s must be JSON in UTF-8, with a map called \"mcpServers\" and no key twice",
                    path);
    g_autoptr(json_t) entries = json_array();
    const char *name;
    json_object_foreach (servers, name, server) {
        if (!json_get_string(server, "url")) {
            term_say("%s has no URL, and is left out; a local server runs inside the sandbox, and "
                     "needs no entry",
                     name);
            continue;
        }
        if (json_array_append_new(entries, import_one(options, name, server, error)) < 0)
            return fail_prefix(error, "%s: %s: ", path, name);
    }
    return json_array_size(entries) > 0
               ? save(options, entries, error)
               : fail(error, "%s has no remote server, so there is nothing to import", path);
}

static bool perform(const Options *options, Verb verb, char **operands, GError **error)
{
    if (verb == VERB_ADD)
        return add(options, operands[0], operands[1], error);
    if (verb == VERB_IMPORT)
        return import(options, operands[0], error);
    if (verb == VERB_LS)
        return store_flags_list(&options->store, CLASS_MCP, error);
    g_autofree char *scope = store_flags_scope(&options->store, "org", false, error);
    g_autoptr(json_t) entry = scope ? json_pack("{s:s, s:s, s:o}", "class", CLASS_MCP, "scope",
                                                scope, "name", json_text(operands[0]))
                                    : NULL;
    return entry && vault_remove(&options->store.vault, entry, error);
}

int command_mcp(char ***argv)
{
    g_auto(Options) options = {0};
    const GOptionArg one = G_OPTION_ARG_FILENAME, many = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry entries[] = {
        {"scope", 0, 0, one, &options.store.scope, "Whose runs may use the server; default: org",
         "org|channel:NAME|user"},
        {"transport", 0, 0, one, &options.transport,
         "Default: http, or sse if the URL ends in /sse", "http|sse"},
        {"bearer", 0, 0, G_OPTION_ARG_NONE, &options.bearer,
         "Read a token from stdin, to send as Authorization: Bearer", NULL},
        {"header", 0, 0, one, &options.header, "Read a value from stdin, to send in this header",
         "NAME"},
        {"tool", 0, 0, many, &options.tools, "Allow only these tools; * is a wildcard", "NAME"},
        {"ask", 0, 0, many, &options.asks, "These tools wait for an approval", "NAME"},
        {"profile", 0, 0, many, &options.profiles,
         "Only runs with these profiles may use the server", "NAME"},
        STORE_FLAGS(options.store),
        {NULL}};
    if (!command_parse(argv, "add NAME URL | import FILE | ls | rm NAME",
                       "Stores the remote MCP servers that runs may use.", entries))
        return EXIT_USAGE;
    int verb = command_match_verb(*argv, verbs);
    if (verb < 0) {
        term_say("usage: postern mcp add NAME URL, import FILE, ls or rm NAME");
        return EXIT_USAGE;
    }
    g_autoptr(GError) error = NULL;
    if (store_flags_open(&options.store, &error) &&
        perform(&options, (Verb)verb, *argv + 2, &error))
        return 0;
    term_say("%s", error->message);
    return 1;
}
