/* The entry point of `postern`: finds the subcommand and calls it. Some subcommands, and every
 * command with --server, are separate programs that this one executes, so that `postern` itself
 * loads no HTTP, TLS or database library. */
#include "base/text.h"
#include "cli/commands.h"
#include "personal/personal.h"
#include "term/print.h"

#include <fcntl.h>
#include <locale.h>
#include <signal.h>

typedef struct {
    const char *name;
    int (*run)(char ***argv);
    const char *summary;
} Command;

static int command_serve(char ***argv)
{
    return command_become("postern-server", *argv + 1);
}

static int command_worker(char ***argv)
{
    return command_become("postern-worker", *argv + 1);
}

static int command_ui(char ***argv)
{
    return command_become("postern-ui", *argv + 1);
}

/* This is `postern handoff` without --server, which can still print its help or do a dry run.
 * The empty first word is where postern-remote expects the server's URL. */
static int command_handoff(char ***argv)
{
    g_auto(GStrv) words = command_arguments("", *argv);
    return command_become("postern-remote", words);
}

static const Command commands[] = {
    {"run", command_run, "Run a command in a sandbox, on a copy of the repository"},
    {"resume", command_resume, "Go on with an agent's conversation, and the files of its run"},
    {"thread", command_thread, "Keep a sandbox running, and run several commands in it"},
    {"ls", command_ls, "List the runs"},
    {"show", command_show, "Show what a run did"},
    {"log", command_log, "Print what a run printed, or its network decisions"},
    {"diff", command_diff, "Print a run's change"},
    {"apply", command_apply, "Bring a run's change into the work tree, or onto a branch"},
    {"sync", command_sync, "Carry your new edits into a run that is still going"},
    {"export", command_export, "Copy out a file that a run left outside its change"},
    {"undo", command_undo, "Reverse an apply, and keep your later edits"},
    {"publish", command_publish, "Push a run's change to a branch, and open its pull request"},
    {"recover", command_recover, "Run the gate on a run again, after it could not finish"},
    {"rm", command_rm, "Remove runs"},
    {"repo", command_repo, "Fetch and set up repositories in advance, so runs start sooner"},
    {"gc", command_gc, "Trim the cache"},
    {"connection", command_connection, "Add, list or remove a subscription's login"},
    {"credential", command_credential, "Show, rotate or revoke the access to GitHub"},
    {"secret", command_secret, "Store project variables and model keys, encrypted"},
    {"mcp", command_mcp, "Add, list or remove remote MCP servers"},
    {"allow", command_allow, "Let a live run reach one more host"},
    {"approve", command_approve, "List the operations that wait for approval, or approve one"},
    {"deny", command_deny, "Refuse an operation that waits for approval"},
    {"policy", command_policy, "Show what a run would be allowed, and where each rule came from"},
    {"trust", command_trust, "Grant the access that the repository's config asks for"},
    {"review", command_review, "Have an agent review a change or a pull request"},
    {"gate", command_gate, "Check commits with the gate, in a git hook or in CI"},
    {"scan", command_scan, "Look for secrets in files"},
    {"ui", command_ui, "Open the dashboard on the runs of this machine"},
    {"serve", command_serve, "Serve a team: webhooks, a queue of runs, and an API"},
    {"worker", command_worker, "Take runs from a server's queue, and execute them here"},
    {"handoff", command_handoff, "Move a conversation with Claude Code or Codex to a server"},
    {"doctor", command_doctor, "Check what this machine supports, and say how to fix the rest"},
    {"selftest", command_selftest, "Test the sandbox with a hostile repository and fake secrets"},
    {NULL},
};

static void print_usage(FILE *stream)
{
    (void)fputs("Usage: postern COMMAND [OPTION...]\n"
                "       postern [OPTION...] claude|codex|gemini|opencode [ARG...]\n\n"
                "Runs a coding agent, or any command, on a repository as if both were hostile.\n\n",
                stream);
    for (const Command *command = commands; command->name; command++)
        (void)fprintf(stream, "  %-12s%s\n", command->name, command->summary);
    (void)fputs(
        "\n`postern COMMAND --help` lists the options of each.\n"
        "An agent's name runs it with your settings and dependencies, and the options of `run`.\n"
        "With `--server URL` first, the commands act on a server.\n\n"
        "Examples:\n"
        "  postern doctor\n"
        "  postern claude\n"
        "  postern run --apply -- npm update\n",
        stream);
}

static int unknown_command(const char *name)
{
    const char *names[G_N_ELEMENTS(commands)];
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        names[i] = commands[i].name;
    const char *nearest = text_nearest(name, names);
    if (nearest)
        term_say("there is no command \"%s\"; did you mean `postern %s`?", name, nearest);
    else
        term_say("there is no command \"%s\"; see `postern --help`", name);
    return EXIT_USAGE;
}

/* Returns the index of --server in `argv`, or -1. The flag may come first, or right after the
 * one or two words that name a command. `postern worker` has a --server option of its own, which
 * is left alone, and `postern handoff` takes the flag anywhere. */
static int find_server_flag(char **argv)
{
    int named = g_strcmp0(argv[0], "run") == 0 ? 1 : g_strcmp0(argv[0], "worker") == 0 ? 0 : 2;
    if (g_strcmp0(argv[0], "handoff") == 0)
        named = G_MAXINT;
    for (int i = 0; i <= named && argv[i] && !g_str_equal(argv[i], "--"); i++)
        if (g_str_has_prefix(argv[i], "--server=") || g_str_equal(argv[i], "--server"))
            return i;
    return -1;
}

/* Executes postern-remote with the server's URL, followed by `argv` without the flag at `flag`. */
static int exec_remote_client(char **argv, int flag)
{
    const char *joined = strchr(argv[flag], '=');
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, joined ? joined + 1 : argv[flag + 1] ?: "");
    for (int i = 0; argv[i]; i++)
        if (i != flag && (joined || i != flag + 1))
            g_strv_builder_add(words, argv[i]);
    g_auto(GStrv) all = g_strv_builder_end(words);
    return command_become("postern-remote", all);
}

/* Whether `argv` starts with an agent's name, or with options that are followed by one. */
static bool names_agent(char **argv)
{
    for (char **word = argv; *word && (word == argv || argv[0][0] == '-'); word++) {
        g_autoptr(json_t) found = personal_no_prompts(*word);
        if (found)
            return true;
    }
    return false;
}

static int dispatch(char **argv)
{
    if (find_server_flag(argv) >= 0)
        return exec_remote_client(argv, find_server_flag(argv));
    if (!argv[0]) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (g_strv_contains((const char *const[]){"--help", "-h", "help", NULL}, argv[0])) {
        print_usage(stdout);
        return 0;
    }
    if (g_str_equal(argv[0], "--version")) {
        puts("postern " POSTERN_VERSION);
        return 0;
    }
    for (const Command *command = commands; command->name; command++) {
        if (g_str_equal(argv[0], command->name)) {
            g_auto(GStrv) args = g_strdupv(argv);
            return command->run(&args);
        }
    }
    g_auto(GStrv) words = g_strdupv(argv);
    return names_agent(argv) ? command_agent(&words) : unknown_command(argv[0]);
}

int main(int argc, char **argv)
{
    /* A closed standard stream would be taken by the next file that we open. */
    for (int fd = 0; fd <= 2; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
            return EXIT_USAGE;
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGCHLD, SIG_DFL);
    (void)setvbuf(stderr, NULL, _IOLBF, 0);

    int status = dispatch(argv + (argc > 0));
    g_autoptr(GError) error = NULL;
    if (!term_flush(&error) && status == 0) {
        if (!term_reader_is_gone())
            term_say("%s", error->message);
        return EXIT_USAGE;
    }
    return status;
}
