#include "cli/run_flags.h"

#include "cli/pull_flags.h"
#include "cli/setting_flags.h"
#include "term/command.h"
#include "term/print.h"

#include <unistd.h>

/* What needs more than copying. */
typedef struct {
    PullFlags pull;
    gboolean pr;
    SettingWords settings;
    gboolean no_repo;
    gboolean commits;
    gboolean apply;
    gboolean nested;
} Words;

static void words_clear(Words *words)
{
    pull_flags_clear(&words->pull);
    setting_words_clear(&words->settings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Words, words_clear)

static bool choose_post_run(const Words *words, RunOptions *options, GError **error)
{
    if (options->apply + (options->branch != NULL) + words->pr > 1)
        return fail(error, "choose one of --apply, --branch and --pr%s",
                    options->commits ? "; --commits is a kind of --apply" : "");
    if (options->push_branch && !options->push && !words->pr)
        return fail(error, "--push-branch goes with --push or --pr");
    g_autoptr(json_t) wanted = pull_flags_read(&words->pull, error);
    if (!wanted)
        return false;
    if (!words->pr && json_object_size(wanted) > 0)
        return fail(error, "--title, --body-file, --draft and --pr-base go with --pr");
    options->pull_request = words->pr ? g_steal_pointer(&wanted) : NULL;
    if (options->push && words->settings.given[KEY_FORGE] &&
        config_number(options->settings, KEY_FORGE) != CONFIG_FORGE_READ)
        return fail(error, "--push needs the forge; leave out --forge");
    g_autoptr(Setting) reads = setting_new(KEY_FORGE, FROM_FLAG, "--push", "read", NULL);
    if (options->push)
        config_add(options->settings, reads);
    return true;
}

static bool settle(const Words *words, RunFlags *flags, GError **error)
{
    RunOptions *options = &flags->options;
    options->attended = isatty(STDIN_FILENO);
    options->apply = words->apply || words->commits;
    options->commits = words->commits;
    options->nested = words->nested;
    if (flags->form == RUN_FORM_THREAD && options->command[0])
        return fail(error, "a thread starts with no command; for an agent, name it with --agent");
    if (flags->form == RUN_FORM_THREAD &&
        (options->apply || options->branch || words->pr || flags->report))
        return fail(error, "a thread takes no --apply, --branch, --pr or --report; use `postern "
                           "apply`, `publish` or `show` at any time");
    if (flags->continues && (options->ref || options->project))
        return fail(error, "--continue cannot go with --ref or --project");
    if (!options->command[0] && flags->form == RUN_FORM_RUN)
        return fail(error, "there is no command to run\nfor example: postern run -- npm test");
    if (words->no_repo &&
        (options->repos || options->project || options->ref || options->includes ||
         options->apply || options->branch || options->push || words->pr))
        return fail(error, "--no-repo cannot go with --repo, --project, --ref, --include, --apply, "
                           "--branch, --push or --pr");
    if (options->repos && options->project)
        return fail(error, "choose one of --repo and --project");
    options->repo_is_implied = !words->no_repo && !options->repos && !options->project;
    if (options->repo_is_implied)
        options->repos = g_strdupv((char *[]){".", NULL});
    return (options->settings = setting_words_read(&words->settings, error)) &&
           choose_post_run(words, options, error);
}

bool run_flags_parse(char ***argv, RunFlags *flags)
{
    g_auto(Words) words = {0};
    RunOptions *options = &flags->options;
    /* FILENAME is GLib's word for bytes that are taken as they are. */
    const GOptionArg one = G_OPTION_ARG_FILENAME;
    const GOptionArg many = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionArg none = G_OPTION_ARG_NONE;
    const GOptionEntry own[] = {
        {"continue", 0, 0, none, &flags->continues, "Go on from the last run or thread here", NULL},
        {"json", 0, 0, none, &flags->json, "Print it as JSON", NULL},
        setting_flag(&words.settings, KEY_THREAD_IDLE,
                     "End the sandbox when it is unused this long", "30m"),
    };
    const GOptionEntry entries[] = {
        {"repo", 0, 0, many, &options->repos, "The repository, if not the current one; repeatable",
         "PATH|URL|OWNER/NAME"},
        {"project", 0, 0, one, &options->project, "The repositories of this project", "NAME"},
        {"ref", 0, 0, one, &options->ref, "Start from this commit, not the work tree", "REF"},
        {"no-repo", 0, 0, none, &words.no_repo, "Start in an empty home", NULL},
        {"include", 0, 0, many, &options->includes, "Bring in an ignored path", "PATH"},
        {"config", 0, 0, one, &options->config_path, "Read this, not your config.yaml", "FILE"},
        setting_flag(&words.settings, KEY_MOUNTS, "Show a host path, read-only", "PATH"),
        setting_flag(&words.settings, KEY_AGENT, "The agent, if the command does not name it",
                     "NAME"),
        setting_flag(&words.settings, KEY_PROFILE, "Default: coding",
                     "coding|review|ship|general|research"),
        setting_flag(&words.settings, KEY_TOOL_POLICY, "Whether the agent's tools are restricted",
                     "true|false"),
        setting_flag(&words.settings, KEY_CHANNEL, "Use this channel's secrets and MCP servers too",
                     "NAME"),
        setting_flag(&words.settings, KEY_ASK_HOSTS,
                     "Each request to this host or route waits for an approval", "HOST[:PORT]"),
        setting_flag(&words.settings, KEY_SETUP_RUN,
                     "Run this once, and keep what it installs; none for no setup", "COMMAND"),
        setting_flag(&words.settings, KEY_CONNECTION, "Use this subscription, and no API key",
                     "NAME"),
        setting_flag(&words.settings, KEY_TIER, "A public run refuses an exposed connection",
                     "private|public"),
        {"accept-exposure", 0, 0, none, &options->accepts_exposure,
         "Accept that the run can read an exposed connection", NULL},
        setting_flag(&words.settings, KEY_MAX_REQUESTS, "Requests to the agent's model", "N"),
        setting_flag(&words.settings, KEY_MAX_TOKENS, "The model's tokens, in and out together",
                     "N"),
        setting_flag(&words.settings, KEY_ALLOW,
                     "Allow a host, *.HOST, 'GET HOST/a/**', tls:// or tcp://", "HOST[:PORT]"),
        setting_flag(&words.settings, KEY_HOST_PORTS, "Let the run reach a port on your loopback",
                     "PORT"),
        setting_flag(&words.settings, KEY_PUBLISH, "Show a port of the run on your loopback",
                     "[HOST_PORT:]PORT"),
        setting_flag(&words.settings, KEY_REGISTRIES,
                     "What the repository's package registries may serve", "open|locked|none"),
        setting_flag(&words.settings, KEY_FORGE,
                     "Whether the run may fetch from origin, and read with gh", "none|fetch|read"),
        {"push", 0, 0, none, &options->push, "Let the run push one branch, and write with gh",
         NULL},
        {"push-branch", 0, 0, one, &options->push_branch,
         "That branch, or the one for --pr; default: postern/RUN", "NAME"},
        setting_flag(&words.settings, KEY_CREDENTIALS,
                     "Broker $NAME to these hosts, and allow them", "NAME=HOST[,HOST]"),
        setting_flag(&words.settings, KEY_ENV, "Pass a variable in", "NAME[=VALUE]"),
        FORGE_FLAGS(&words.settings),
        setting_flag(&words.settings, KEY_TIMEOUT, "Default: 2h, or 0 (none) on a terminal", "30m"),
        setting_flag(&words.settings, KEY_MEMORY, "Memory, the home and /tmp included", "4G"),
        setting_flag(&words.settings, KEY_PIDS, "Processes and threads", "512"),
        setting_flag(&words.settings, KEY_CPUS, "CPUs", "2"),
        setting_flag(&words.settings, KEY_DISK, "What the run may write to disk", "10G"),
        SANDBOX_FLAGS(&words.settings),
        setting_switch(&words.settings, KEY_VM_ROOT, "Be root inside the VM"),
        {"nested-namespaces", 0, 0, none, &words.nested, "Let the run make sandboxes of its own",
         NULL},
        {"apply", 0, 0, none, &words.apply, "Apply a change that passes to the work tree", NULL},
        {"commits", 0, 0, none, &words.commits, "Apply it, with its commits on the current branch",
         NULL},
        {"branch", 0, 0, one, &options->branch, "Put a change that passes on a new branch", "NAME"},
        {"pr", 0, 0, none, &words.pr, "Open a pull request for a change that passes", NULL},
        PULL_FLAGS(words.pull),
        {"report", 0, 0, one, &flags->report, "Write the run's record to a file", "FILE"},
        {"quiet", 'q', 0, none, &flags->quiet, "Speak only of failures and refusals", NULL},
        own[flags->form],
        {NULL},
    };
    static const char *const forms[][2] = {
        {"-- COMMAND...",
         "Runs a command on a private copy of the repository, in a throwaway sandbox."},
        {"[-- COMMAND...]",
         "Shows what `postern run` would allow with the same options, and why. Runs nothing."},
        {"", "Starts a sandbox that stays up for `postern thread exec`, and prints its id."},
    };
    if (!command_parse(argv, forms[flags->form][0], forms[flags->form][1], entries))
        return false;
    options->command = *argv + 1;
    g_autoptr(GError) error = NULL;
    if (!settle(&words, flags, &error))
        term_say("%s", error->message);
    return !error;
}

void run_flags_clear(RunFlags *flags)
{
    RunOptions *options = &flags->options;
    char *texts[] = {options->project, options->push_branch, options->ref,
                     options->branch,  options->config_path, flags->report};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(options->repos);
    g_strfreev(options->includes);
    json_decref(options->pull_request);
    config_free(options->settings);
}
