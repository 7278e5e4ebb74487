/* `postern trust`: shows what a repository asks for beyond what the user's config allows, and
 * grants it. It also lists and revokes earlier grants. The user is asked first whenever stdin is
 * a terminal, unless --yes is given. */
#include "cli/commands.h"
#include "cli/progress.h"
#include "credentials/local_source.h"
#include "policy/config/trust.h"
#include "run/run.h"
#include "state/trusted_grants.h"
#include "term/print.h"
#include "term/question.h"
#include "workspace/repository.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
    char *repo;
    char *ref;
    char *config_path;
    gboolean yes;
    gboolean list;
    gboolean revoke;
    gboolean json;
} Options;

static void options_clear(Options *options)
{
    g_free(options->ref);
    g_free(options->config_path);
    g_free(options->repo);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static char *shown_name(const char *git_dir)
{
    return g_str_has_suffix(git_dir, "/.git") ? g_path_get_dirname(git_dir) : g_strdup(git_dir);
}

static bool list_all(const char *state, bool json, GError **error)
{
    g_autoptr(json_t) entries = trusted_grants_list(state, error);
    if (!entries)
        return false;
    if (json)
        term_print_json(entries);
    else if (json_array_size(entries) == 0)
        term_say("no repository is trusted");
    for (size_t i = 0; !json && i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i), *amount;
        g_autofree char *name = shown_name(json_get_string(entry, "repository"));
        term_print(stdout, STYLE_BOLD, "%s", name);
        term_end_line(stdout);
        const char *grant;
        json_object_foreach (json_object_get(entry, "grants"), grant, amount) {
            term_print(stdout, STYLE_PLAIN, "  %s", grant);
            term_end_line(stdout);
        }
    }
    return true;
}

/* Returns the git directory under which the grants for `path` are stored. `path` may be a
 * repository that no longer exists, named as --list shows it. */
static char *find_git_dir(const char *path)
{
    g_autoptr(Repository) repository = repository_open(path, NULL);
    if (repository)
        return g_strdup(repository->common_dir);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    return g_str_has_suffix(absolute, ".git") ? g_steal_pointer(&absolute)
                                              : g_build_filename(absolute, ".git", NULL);
}

static bool withdraw(const char *state, const char *path, GError **error)
{
    g_autofree char *git_dir = find_git_dir(path);
    g_autofree char *name = shown_name(git_dir);
    GError *cause = NULL;
    if (trusted_grants_revoke(state, git_dir, &cause)) {
        term_say("%s is no longer trusted", name);
        return true;
    }
    bool absent = cause->code == ENOENT;
    g_propagate_error(absent ? NULL : error, cause);
    return absent && fail(error, "%s is not trusted; see `postern trust --list`", name);
}

static void print_requests(const char *heading, const GPtrArray *requests)
{
    for (guint i = 0; i < requests->len; i++) {
        const Setting *request = requests->pdata[i];
        g_autofree char *words = trust_describe(request);
        if (i == 0) {
            term_print(stdout, STYLE_BOLD, "%s", heading);
            term_end_line(stdout);
        }
        term_print(stdout, STYLE_PLAIN, "  %-44s", words);
        term_print(stdout, STYLE_DIM, "  %s", request->origin);
        term_end_line(stdout);
    }
}

static bool grant(const char *state, const Options *options, const Observer *observer,
                  GError **error)
{
    RunSpec spec = {.command = (char *[]){NULL},
                    .repos = (char *[]){options->repo, NULL},
                    .ref = options->ref,
                    .config_path = options->config_path};
    g_autoptr(Policy) policy = run_resolve_policy(
        state, &(Launch){MODE_COMMAND, spec, &local_credentials}, observer, error);
    if (!policy)
        return false;
    g_autofree char *name = shown_name(policy->git_dir);
    print_requests("Already granted", policy->trusted);
    if (policy->waiting->len == 0) {
        term_say("nothing in %s waits for trust", name);
        return true;
    }
    print_requests("The repository asks for", policy->waiting);
    if (fflush(stdout) != 0 || ferror(stdout))
        return fail(error, "nothing was granted, since the requests could not be shown");
    if (!options->yes && isatty(STDIN_FILENO) &&
        !question_ask("A run can send anything that it can read to any host that it may reach.\n"
                      "Grant these requests?"))
        return fail(error, "nothing was granted, since you did not answer yes");
    /* What was shown is what is saved, whatever the files say by now. */
    g_autoptr(json_t) grants = trust_grants(policy);
    if (!trusted_grants_save(state, policy->git_dir, policy->origin, grants, error))
        return false;
    term_say("granted to %s\nto take it back: postern trust --revoke", name);
    return true;
}

int command_trust(char ***argv)
{
    g_auto(Options) options = {0};

    const GOptionArg one = G_OPTION_ARG_FILENAME, none = G_OPTION_ARG_NONE;
    const GOptionEntry entries[] = {
        {"repo", 0, 0, one, &options.repo, "The repository, if not the current one", "PATH"},
        {"ref", 0, 0, one, &options.ref, "Read this commit, not the work tree", "REF"},
        {"config", 0, 0, one, &options.config_path, "Read this, not your config.yaml", "FILE"},
        {"yes", 'y', 0, none, &options.yes, "Do not ask, even on a terminal", NULL},
        {"list", 0, 0, none, &options.list, "List what every repository has been granted", NULL},
        {"json", 0, 0, none, &options.json, "With --list: print JSON", NULL},
        {"revoke", 0, 0, none, &options.revoke, "Take back all that this repository was granted",
         NULL},
        {NULL},
    };
    if (!command_parse(argv, "",
                       "Shows what the repository's .postern.yaml and lockfiles ask for, and "
                       "grants it.",
                       entries))
        return EXIT_USAGE;
    if ((*argv)[1] || (options.list && options.revoke) || (options.json && !options.list)) {
        term_say("usage: postern trust [--repo PATH] [--revoke], or postern trust --list [--json]");
        return EXIT_USAGE;
    }

    if (!options.repo)
        options.repo = g_strdup(".");
    Progress progress;
    progress_init(&progress, false);
    g_autofree char *state = progress_open_state(&progress);
    if (!state)
        return 1;

    g_autoptr(GError) error = NULL;
    bool done = options.list     ? list_all(state, options.json, &error)
                : options.revoke ? withdraw(state, options.repo, &error)
                                 : grant(state, &options, &progress.observer, &error);
    if (!done)
        term_say("%s", error->message);
    return done ? 0 : 1;
}
