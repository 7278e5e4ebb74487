/* `postern credential`: shows what access GitHub has granted, and rotates or revokes the access
 * of live runs.
 *
 * A live run has two credentials. Its bearer token is inside the sandbox and works only at the
 * door. The GitHub token, which the edge uses on the run's behalf, stays outside. `rotate`
 * replaces the GitHub token. `revoke` cancels the bearer token, and then has the GitHub token
 * given up. */
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/setting_flags.h"
#include "forge/client.h"
#include "policy/config/project.h"
#include "run/plan/run_policy.h"
#include "state/cleanup.h"
#include "state/credential_control.h"
#include "state/record_file.h"
#include "state/run_lookup.h"
#include "state/thread_files.h"
#include "term/print.h"
#include "workspace/repository.h"

typedef struct {
    SettingWords settings;
    char **repos;
    char *project;
    char *config_path;
    gboolean json;
} Options;

static void options_clear(Options *options)
{
    setting_words_clear(&options->settings);
    g_strfreev(options->repos);
    g_free(options->project);
    g_free(options->config_path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

/* Returns the live runs and open threads that have access to a forge, as [{"id", "identity",
 * "revoked", "repositories"}]. If `only` is not NULL, lists just the run with that id. */
static json_t *list_live(const char *state, const char *only)
{
    json_t *runs = json_array();
    g_auto(GStrv) ids = state_list(state, "scratch");
    for (char **id = ids; *id; id++) {
        g_autoptr(Record) record = record_load(state, *id, NULL);
        const json_t *access = record ? record->access : NULL;
        const char *identity = json_get_string(access, "identity") ?: "none";
        if ((record_status_is(record, STATUS_RUNNING) || record_is_open_thread(record)) &&
            !g_str_equal(identity, "none") && (!only || g_str_equal(only, *id)))
            json_array_append_new(
                runs, json_pack("{s:s, s:s, s:b, s:O?}", "id", *id, "identity", identity, "revoked",
                                control_is_revoked_permanently(state, *id), "repositories",
                                json_object_get(access, "repositories")));
    }
    return runs;
}

static GPtrArray *choose_remotes(const Options *options, const Config *config, const char *host,
                                 GError **error)
{
    if (options->project)
        return project_find(config, options->project, host, error);
    g_autoptr(GPtrArray) remotes = remote_list_new();
    for (char **word = options->repos ?: (char *[]){".", NULL}; *word; word++) {
        g_autofree char *dir = realpath(*word, NULL);
        g_autoptr(Repository) repository = dir ? repository_open(dir, NULL) : NULL;
        if (dir && !(repository && repository->origin)) {
            error_set(error,
                      "%s is not a git repository with a remote called origin; name one with "
                      "--repo OWNER/NAME",
                      dir);
            return NULL;
        }
        Remote *remote = remote_parse(repository ? repository->origin : *word, host, error);
        if (!remote)
            return NULL;
        g_ptr_array_add(remotes, remote);
    }
    return g_steal_pointer(&remotes);
}

static json_t *ask_status(const char *state, const Options *options, GError **error)
{
    g_autoptr(Config) flags = setting_words_read(&options->settings, error);
    g_autoptr(Config) config =
        flags ? operator_config_load(options->config_path, flags, error) : NULL;
    g_autoptr(Scratch) scratch = config ? scratch_create(state, error) : NULL;
    if (!scratch)
        return NULL;
    g_autoptr(json_t) settings = forge_settings(config, NULL);
    Forge forge = {settings, scratch->path};
    g_autoptr(GPtrArray) remotes = choose_remotes(options, config, forge_host(&forge), error);
    json_t *grant =
        remotes
            ? forge_ask(&forge, "status",
                        json_pack("{s:o}", "repositories", access_remotes_to_json(remotes)), error)
            : NULL;
    cleanup_scratch(scratch, NULL, NULL, NULL);
    return grant;
}

/* Prints `value`, which is a string, an array of strings or an object of strings, one on each
 * row. */
static void print_rows(const char *label, json_t *value)
{
    g_autoptr(json_t) lines = json_is_array(value) ? json_incref(value) : json_pack("[O*]", value);
    const char *name;
    json_t *member;
    if (json_is_object(value))
        json_array_clear(lines);
    json_object_foreach (value, name, member)
        json_array_append_new(lines, json_sprintf("%s: %s", name, json_string_value(member) ?: ""));
    for (size_t i = 0; i < json_array_size(lines); i++) {
        term_print(stdout, STYLE_DIM, "%-14s", i == 0 ? label : "");
        term_print(stdout, STYLE_PLAIN, "%s", json_string_value(json_array_get(lines, i)) ?: "");
        term_end_line(stdout);
    }
}

static void print_status(const json_t *grant, const json_t *runs)
{
    static const char *const rows[][2] = {
        {"kind", "kind"},           {"login", "acts as"},   {"covered", "covers"},
        {"left_out", "left out"},   {"granted", "granted"}, {"unavailable", "unavailable"},
        {"permissions", "a run's"}, {"scopes", "scopes"},   {"roles", "its owner may"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        print_rows(rows[i][1], json_object_get(grant, rows[i][0]));
    g_autoptr(json_t) live = json_object();
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        json_object_set_new(live, json_get_string(run, "id"),
                            json_string(json_is_true(json_object_get(run, "revoked"))
                                            ? "revoked"
                                            : json_get_string(run, "identity")));
    }
    print_rows("live runs", live);
}

static int show_status(const char *state, const Options *options)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) grant = ask_status(state, options, &error), runs = list_live(state, NULL);
    g_autoptr(json_t) whole = json_pack("{s:O?, s:O}", "credential", grant, "runs", runs);
    if (options->json)
        term_print_json(whole);
    else
        print_status(grant, runs);
    if (error)
        term_say("%s", error->message);
    return error != NULL;
}

static bool change_one(const char *state, json_t *run, bool revoke)
{
    const char *id = json_get_string(run, "id");
    g_autoptr(GError) error = NULL;
    if (thread_is_marked_idle(state, id)) {
        term_say(revoke ? "thread %s is cut off from the forge"
                        : "thread %s is idle, and has no token",
                 id);
        return true;
    }
    g_autoptr(json_t) answer = control_replace_token(state, id, &error);
    const char *kind = json_get_string(answer, "kind");
    if (error) {
        term_say("run %s%s: %s", id,
                 revoke ? " is cut off, but its GitHub token may still be valid" : "",
                 error->message);
        json_object_set_new(run, "error", json_text(error->message));
    } else if (!kind) {
        term_say("run %s is cut off from the forge", id);
    } else if (g_str_equal(kind, "app")) {
        term_say("run %s has a new token, and the old one is revoked", id);
    } else {
        term_say("run %s has reloaded your personal GitHub token, outside its sandbox; Postern "
                 "cannot issue a new one, so to rotate it, replace it in GitHub's settings",
                 id);
    }
    return !error;
}

/* Rotates or revokes the access of the run that `word` names, or of all live runs if `word` is
 * NULL. All bearer tokens are revoked before any run is contacted, so that a busy run cannot delay
 * the revocation of another. */
static int change(const char *state, const char *word, bool revoke, bool as_json)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *only = word ? run_lookup(state, word, &error) : NULL;
    g_autoptr(json_t) runs = error ? NULL : list_live(state, only);
    if (only && json_array_size(runs) == 0)
        error_set(&error,
                  "run %s is not live, or has no access to a forge; `postern credential status` "
                  "lists the runs that do",
                  only);
    for (size_t i = 0; revoke && !error && i < json_array_size(runs); i++) {
        json_t *run = json_array_get(runs, i);
        if (control_revoke_permanently(state, json_get_string(run, "id"), &error))
            json_object_set_new(run, "revoked", json_true());
    }
    if (error) {
        term_say("%s", error->message);
        return 1;
    }
    bool done = true;
    for (size_t i = 0; i < json_array_size(runs); i++)
        done &= change_one(state, json_array_get(runs, i), revoke);
    if (json_array_size(runs) == 0)
        term_say("no live run has access to a forge, and no token is kept between runs");
    g_autoptr(json_t) whole = json_pack("{s:O}", "runs", runs);
    if (as_json)
        term_print_json(whole);
    return !done;
}

int command_credential(char ***argv)
{
    g_auto(Options) options = {0};
    const GOptionArg one = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"repo", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.repos,
         "The repository, if not the current one", "PATH|URL|OWNER/NAME"},
        {"project", 0, 0, one, &options.project, "The repositories of this project", "NAME"},
        {"config", 0, 0, one, &options.config_path, "Read this, not your config.yaml", "FILE"},
        FORGE_FLAGS(&options.settings),
        {"json", 0, 0, G_OPTION_ARG_NONE, &options.json, "Print the result as JSON", NULL},
        {NULL}};
    if (!command_parse(
            argv, "status | rotate [RUN] | revoke [RUN]",
            "`status` shows what access GitHub has granted. `rotate` gives live runs a new "
            "token.\n`revoke` ends their access. With no RUN, both act on every live run.",
            entries))
        return EXIT_USAGE;
    const char *verb = (*argv)[1] ?: "status", *word = (*argv)[1] ? (*argv)[2] : NULL;
    bool is_status = g_str_equal(verb, "status"), revoke = g_str_equal(verb, "revoke");
    if (is_status ? word != NULL
                  : (!revoke && !g_str_equal(verb, "rotate")) || (word && (*argv)[3]) ||
                        options.repos || options.project) {
        term_say("usage: postern credential status [--repo REPO | --project NAME], rotate [RUN] or "
                 "revoke [RUN]");
        return EXIT_USAGE;
    }
    Progress progress;
    progress_init(&progress, false);
    g_autofree char *state = progress_open_state(&progress);
    if (!state)
        return 1;
    return is_status ? show_status(state, &options) : change(state, word, revoke, options.json);
}
