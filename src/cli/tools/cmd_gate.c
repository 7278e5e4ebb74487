/* `postern gate`: has the gate check commits in the user's own repository, with no run, for git
 * hooks and CI. The user's git is used only to find commit ids and object directories. The
 * commits themselves are untrusted, and the confined gate program checks them. */
#include "base/fd.h"
#include "base/file.h"
#include "base/git.h"
#include "base/text.h"
#include "base/tree.h"
#include "cli/commands.h"
#include "cli/tools/pre_push.h"
#include "run/plan/run_policy.h"
#include "state/gate_settings.h"
#include "term/findings.h"
#include "term/print.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/signalfd.h>

typedef struct {
    char *base;
    char *head;
    char **upstreams;
    char *text_path;
    char *config_path;
    ReportFormat format;
    char *remote;
} Options;

/* What all the gate's checks in one command share. A push has one check for each ref. */
typedef struct {
    Span text; /* extra text in which to look for secrets */
    const char *temp_dir;
    int signal_fd; /* readable once the user has interrupted the command */
} Shared;

static void options_clear(Options *options)
{
    g_free(options->remote);
    g_free(options->base);
    g_free(options->head);
    g_strfreev(options->upstreams);
    g_free(options->text_path);
    g_free(options->config_path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

/* Grafts are turned off, since one would change what a name such as HEAD~1 means. */
static const Git user_git = {.as_user = true, .env = GIT_ARGS("GIT_GRAFT_FILE=/dev/null/none")};

/* Replaces *revision with the id of its commit. */
static bool resolve(char **revision, GError **error)
{
    g_autofree char *peeled = g_strconcat(*revision, "^{commit}", NULL);
    int status = 0;
    g_autoptr(GString) id = git_run(&user_git,
                                    GIT_ARGS("-c", "core.useReplaceRefs=false", "rev-parse",
                                             "--verify", "--quiet", "--end-of-options", peeled),
                                    span_of(""), &status, error);
    if (!id)
        return false;
    if (status != 0 || !git_is_object_id(span_of(g_strchomp(id->str))))
        return fail(error, "\"%s\" names no commit in this repository; check it, or fetch it",
                    *revision);
    g_free(*revision);
    *revision = g_strdup(id->str);
    return true;
}

static char *git_path(const char *name, GError **error)
{
    return git_line(&user_git, GIT_ARGS("rev-parse", "--path-format=absolute", "--git-path", name),
                    error);
}

static GString *read_text(const char *path, GError **error)
{
    if (!path)
        return g_string_new(NULL);
    return g_str_equal(path, "-") ? fd_read_all(STDIN_FILENO, GATE_TEXT_BYTES_MAX, error)
                                  : file_read(AT_FDCWD, path, GATE_TEXT_BYTES_MAX, error);
}

static bool judge(Options *options, const Shared *shared, GateResult *result, GError **error)
{
    g_autofree char *objects_dir = git_path("objects", error);
    g_autofree char *shallow_file = objects_dir ? git_path("shallow", error) : NULL;
    if (!shallow_file || !resolve(&options->base, error) || !resolve(&options->head, error))
        return false;
    for (char **upstream = options->upstreams; upstream && *upstream; upstream++)
        if (!resolve(upstream, error))
            return false;
    bool held_back = false;
    g_autoptr(Config) config =
        run_policy_for_gate(options->config_path, options->base, &held_back, error);
    if (!config)
        return false;
    if (held_back)
        term_say("the base commit's " CONFIG_REPOSITORY_FILE
                 " asks for wider limits, which are not granted\n"
                 "to grant them, run `postern trust`, or put the limits in a file for --config");
    g_autoptr(json_t) settings = gate_settings_describe(config);
    g_autofree char *scratch_dir = g_build_filename(shared->temp_dir, "gate", NULL);
    if (!tree_remove(AT_FDCWD, scratch_dir, error) || !file_make_dirs(scratch_dir, error))
        return false;

    /* In a pre-receive hook this is where the repository's own objects are. */
    g_auto(GStrv) more = g_strsplit(g_getenv("GIT_ALTERNATE_OBJECT_DIRECTORIES") ?: "", ":", -1);
    GateRequest request = {
        .objects_dir = objects_dir,
        .more_objects_dirs = (const char *const *)more,
        .shallow_file = access(shallow_file, F_OK) == 0 ? shallow_file : NULL,
        .base = options->base,
        .tip = options->head,
        .upstreams = (const char *const *)options->upstreams,
        .from_merge_base = true,
        .pack_fd = -1,
        .clean_pack_fd = -1,
        .scratch_dir = scratch_dir,
        .text = shared->text,
        .stop_fd = shared->signal_fd,
    };
    gate_settings_judge(settings, &request, result);
    return true;
}

/* Returns the id of an empty commit, as the base for a push to a remote that has none of this
 * history. The commit is written to a temporary alternate object directory, so that the user's
 * repository is not changed. */
static char *make_empty_base(const Shared *shared, GError **error)
{
    g_autofree char *dir = g_build_filename(shared->temp_dir, "objects", NULL);
    g_autofree char *entry = g_strconcat("GIT_OBJECT_DIRECTORY=", dir, NULL);
    Git git = {.as_user = true, .env = GIT_ARGS(entry)};
    g_autofree char *tree =
        file_make_dirs(dir, error)
            ? git_line(&git, GIT_ARGS("hash-object", "-w", "-t", "tree", "--stdin"), error)
            : NULL;
    if (!tree)
        return NULL;
    g_autofree char *commit = g_strdup_printf(
        "tree %s\nauthor Postern <> 0 +0000\ncommitter Postern <> 0 +0000\n\nEmpty\n", tree);
    g_autoptr(GString) id = git_run(&git, GIT_ARGS("hash-object", "-w", "-t", "commit", "--stdin"),
                                    span_of(commit), NULL, error);
    g_autofree char *all = g_strjoin(":", dir, g_getenv("GIT_ALTERNATE_OBJECT_DIRECTORIES"), NULL);
    g_setenv("GIT_ALTERNATE_OBJECT_DIRECTORIES", all, TRUE);
    return id ? g_strdup(g_strchomp(id->str)) : NULL;
}

/* Git sends all the refs or none, so the first that does not pass decides. */
static bool judge_push(Options *options, const Shared *shared, Span lines, GateResult *result,
                       GError **error)
{
    g_autoptr(GPtrArray) refs = pre_push_read(&user_git, options->remote, lines, error);
    if (!refs)
        return false;
    gate_result_empty(result);
    for (guint i = 0; i < refs->len && result->verdict >= GATE_EMPTY; i++) {
        PushedRef *ref = refs->pdata[i];
        g_free(options->head);
        g_free(options->base);
        g_strfreev(options->upstreams);
        options->head = g_steal_pointer(&ref->tip);
        options->upstreams = g_steal_pointer(&ref->upstreams);
        options->base = g_steal_pointer(&ref->base) ?: make_empty_base(shared, error);
        Shared with_tags = {span_of_string(ref->tags), shared->temp_dir, shared->signal_fd};
        g_auto(GateResult) one = {0};
        if (!options->base || !judge(options, &with_tags, &one, error))
            return false;
        if (one.verdict != GATE_EMPTY) {
            gate_result_clear(result);
            *result = one;
            one = (GateResult){0};
        }
    }
    /* With several refs, the counts would describe only the last one, so they are left out. */
    if (refs->len > 1)
        g_clear_pointer(&result->changes, json_decref);
    return true;
}

/* A signal that would end the program waits until the temporary directory is gone. */
static bool judge_in_temp_dir(Options *options, GateResult *result, GError **error)
{
    g_autoptr(GString) text = read_text(options->text_path, error);
    g_autoptr(GString) lines = text ? read_text(options->remote ? "-" : NULL, error) : NULL;
    if (!lines)
        return false;
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            sigaddset(&held, endings[i]);
    }
    AUTO_CLOSE int signal_fd = signalfd(-1, &held, SFD_CLOEXEC);
    if (signal_fd < 0)
        return fail_errno(error, "cannot watch for signals");
    sigprocmask(SIG_BLOCK, &held, NULL);

    g_autofree char *temp_dir = g_dir_make_tmp("postern-gate-XXXXXX", error);
    Shared shared = {span_of_string(text), temp_dir, signal_fd};
    bool done = temp_dir && (options->remote ? judge_push(options, &shared, span_of_string(lines),
                                                          result, error)
                                             : judge(options, &shared, result, error));
    if (temp_dir)
        tree_remove(AT_FDCWD, temp_dir, NULL);
    sigprocmask(SIG_UNBLOCK, &held, NULL);
    return done;
}

static void print_result(const GateResult *result)
{
    if (result->verdict == GATE_ERROR) {
        term_say("the gate could not finish, so nothing has passed");
        findings_print(stderr, result->report, TERM_INDENT);
        return;
    }
    if (result->verdict == GATE_REFUSE)
        term_print(stdout, STYLE_BAD, "refused");
    else
        term_print(stdout, STYLE_GOOD, result->verdict == GATE_PASS ? "passed" : "no change");
    if (result->changes && result->verdict != GATE_EMPTY) {
        json_int_t commits = json_get_integer(result->changes, "commits");
        json_int_t files = json_get_integer(result->changes, "file_count");
        term_print(stdout, STYLE_PLAIN, ": %lld commit%s, %lld file%s, +%lld -%lld", commits,
                   text_plural(commits), files, text_plural(files),
                   json_get_integer(result->changes, "insertions"),
                   json_get_integer(result->changes, "deletions"));
    }
    term_end_line(stdout);
    findings_print(stdout, result->report, 2);
}

int command_gate(char ***argv)
{
    g_auto(Options) options = {0};
    const GOptionEntry entries[] = {
        {"base", 0, 0, G_OPTION_ARG_FILENAME, &options.base,
         "The trusted commit that the head is compared with", "REV"},
        {"head", 0, 0, G_OPTION_ARG_FILENAME, &options.head, "The commit to judge (default: HEAD)",
         "REV"},
        {"upstream", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.upstreams,
         "Another trusted commit, whose work the head may have merged; repeatable", "REV"},
        {"text", 0, 0, G_OPTION_ARG_FILENAME, &options.text_path,
         "Look for secrets in this text as well; - is standard input", "FILE"},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &options.config_path,
         "Read this, not your config.yaml", "FILE"},
        {"pre-push", 0, 0, G_OPTION_ARG_FILENAME, &options.remote,
         "As a pre-push hook: judge what git would send to this remote", "REMOTE"},
        REPORT_FORMAT_OPTIONS(options.format),
        {NULL},
    };
    if (!command_parse(argv, "--base REV | --pre-push REMOTE",
                       "Judges every commit that the head has and the base lacks.\n"
                       "Exits with 0 if they pass, 1 if they are refused, 2 if it cannot tell.",
                       entries) ||
        !findings_check_format(options.format))
        return EXIT_USAGE;
    if (options.remote &&
        (options.base || options.head || options.upstreams || options.text_path)) {
        term_say(
            "--pre-push takes the commits from git, without --base, --head, --upstream or --text");
        return EXIT_USAGE;
    }
    if (!(options.base || options.remote) || (*argv)[1]) {
        term_say(
            "name the commits with --base and --head, as in `postern gate --base origin/main`");
        return EXIT_USAGE;
    }
    if (!options.head)
        options.head = g_strdup("HEAD");

    g_autoptr(GError) error = NULL;
    g_auto(GateResult) result = {0};
    if (!judge_in_temp_dir(&options, &result, &error))
        gate_result_error(&result, error ? error->message : "the gate could not start");
    if (!findings_print_formatted(result.report, options.format))
        print_result(&result);
    return findings_exit_status(result.report);
}
