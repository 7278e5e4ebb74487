/* `postern diff` and `postern apply`: print a run's change, or bring it into the user's
 * repository. With --ref, both act on another branch, stash or worktree that the run left. */
#include "base/fd.h"
#include "base/git.h"
#include "base/text.h"
#include "change/applying.h"
#include "change/delivery.h"
#include "cli/chosen_run.h"
#include "cli/commands.h"
#include "gate/client.h"
#include "state/record_file.h"
#include "summary/change.h"
#include "summary/summary.h"
#include "term/findings.h"
#include "term/layout.h"
#include "term/print.h"

/* clang-format off */
#define REF_OPTION(ref)                                        \
    {"ref", 0, 0, G_OPTION_ARG_FILENAME, &(ref),               \
     "Use this branch, stash or worktree that the run left, not its main change", "NAME"}
/* clang-format on */

/* Points `what` at the branch, stash or worktree called `ref`. If `ref` is NULL, `what` stays
 * the run's main change. On failure, prints the reason and returns false. */
static bool choose_result(ChosenRun *run, const char *ref, Deliverable *what)
{
    g_autoptr(GError) error = NULL;
    if (ref && !delivery_choose_kept(what, ref, &run->progress.observer, &error))
        term_say("%s", error->message);
    return !error;
}

static Style patch_style(Span line)
{
    if (span_starts_with(line, "diff ") || span_starts_with(line, "+++ ") ||
        span_starts_with(line, "--- "))
        return STYLE_BOLD;
    if (span_starts_with(line, "@@"))
        return STYLE_COMMAND;
    if (span_starts_with(line, "+"))
        return STYLE_GOOD;
    return span_starts_with(line, "-") ? STYLE_BAD : STYLE_PLAIN;
}

static void show_patch(Span patch)
{
    for (Span line; span_take(&patch, '\n', &line);) {
        term_print_bytes(stdout, patch_style(line), line);
        term_end_line(stdout);
    }
}

static bool print_diff(ChosenRun *run, const Deliverable *what, bool as_stat, bool as_json,
                       GError **error)
{
    /* A pipe or a file gets the patch unescaped, so that `git apply` accepts it. */
    bool is_exact = !as_json && !isatty(STDOUT_FILENO);
    DiffFormat format = as_stat ? DIFF_STAT : as_json || is_exact ? DIFF_BINARY : DIFF_READABLE;
    const char *const *paths = (const char *const *)run->paths;
    if (is_exact && !run->is_locked)
        return delivery_diff(what, format, paths, STDOUT_FILENO, error);

    /* The patch goes to memory first, so that a thread is unlocked before anything is written. */
    AUTO_CLOSE int fd = fd_from_bytes(span_of(""), error);
    if (fd < 0 || !delivery_diff(what, format, paths, fd, error))
        return false;
    chosen_run_unlock(run);
    lseek(fd, 0, SEEK_SET);
    g_autoptr(GString) patch = fd_read_all(fd, GIT_OUTPUT_MAX, error);
    if (!patch)
        return fail_prefix(error, "the patch: ");
    if (is_exact)
        return fd_write_all(STDOUT_FILENO, span_of_string(patch), error);
    if (as_json) {
        /* The length is passed because a file that git treats as text may hold a NUL. */
        g_autofree char *text = g_utf8_make_valid(patch->str, (gssize)patch->len);
        g_autoptr(json_t) result =
            json_pack("{s:s, s:O?, s:s}", "id", run->id, "changes", what->judged->changes,
                      as_stat ? "stat" : "patch", text);
        term_print_json(result);
    } else {
        show_patch(span_of_string(patch));
    }
    return true;
}

int command_diff(char ***argv)
{
    gboolean as_json = FALSE;
    gboolean as_stat = FALSE;
    g_autofree char *ref = NULL;
    const GOptionEntry entries[] = {
        REF_OPTION(ref),
        {"stat", 0, 0, G_OPTION_ARG_NONE, &as_stat, "Print how much each file changed", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print the list of files and the patch as JSON",
         NULL},
        {NULL}};
    g_auto(ChosenRun) run = {.takes_paths = true};
    if (!chosen_run_open(&run, argv, "Prints a run's change as a patch.", entries))
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    g_auto(Deliverable) what = delivery_main_change(run.state, run.record);
    if (!choose_result(&run, ref, &what))
        return EXIT_USAGE;
    /* The run's summary showed the gate's verdict only for the main change. */
    const json_t *gate = what.judged->gate;
    if (ref && gate_report_verdict(gate) < GATE_EMPTY) {
        term_say("the gate did not pass %s of run %s", ref, run.id);
        findings_print(stderr, gate, TERM_INDENT);
    }
    if (!print_diff(&run, &what, as_stat, as_json, &error) && !term_reader_is_gone())
        term_say("%s", error->message);
    return error ? EXIT_USAGE : 0;
}

static bool check_options(const DeliveryOptions *options)
{
    if (options->branch && (options->commits || options->markers || options->paths))
        term_say(
            "--branch leaves the work tree alone, so it takes no --commits, --markers or paths");
    else if (options->commits && options->paths)
        term_say("--commits takes whole commits, so it takes no paths");
    else
        return true;
    return false;
}

static void print_delivered(const Deliverable *what, const DeliveryOptions *options,
                            const Delivered *delivered)
{
    g_autofree char *apply = applying_command(what, "apply");
    if (options->branch) {
        term_say("%s of run %s is on the new branch %s", what->ref ?: "the change", what->id,
                 options->branch);
        return;
    }
    g_autofree char *commits = g_strdup_printf("%d commit%s and ", delivered->commit_count,
                                               text_plural(delivered->commit_count));
    term_say("applied %s%s%srun %s: %s%d file%s in %s", delivered->waiting ? "part of " : "",
             what->ref ?: "", what->ref ? " of " : "", what->id, options->commits ? commits : "",
             delivered->file_count, text_plural(delivered->file_count), delivered->root);
    if (options->paths && delivered->waiting)
        term_say("to apply the rest: %s", apply);
    if (!options->commits && record_has_only_commits(what->judged))
        term_say("the run changed no file; to take its commits: %s %s", apply,
                 what->judged->moved_to ? "--branch NAME" : "--commits");
    if (what->judged->left_behind > 0)
        term_say("the run has more work, which is not applied: postern show %s", what->id);
}

/* Returns the exit status. */
static int deliver(ChosenRun *run, const Deliverable *what, const DeliveryOptions *options,
                   bool as_json)
{
    const json_t *gate = what->judged->gate;
    bool is_refused = record_can_force(what->judged);
    if (options->force && is_refused) {
        term_say("--force: applying run %s despite these findings of the gate", run->id);
        findings_print(stderr, gate, TERM_INDENT);
    }
    g_autoptr(GError) error = NULL;
    g_auto(Delivered) delivered = {0};
    if (gate_report_verdict(gate) == GATE_EMPTY && !what->judged->tip &&
        !record_is_unsettled(run->record) && !record_undoes_apply(what->judged) &&
        !options->paths) {
        g_autofree char *words =
            what->ref ? g_strdup_printf("%s of run %s changes no file", what->ref, run->id)
                      : summary_of_no_change(run->record);
        term_say("%s", words);
    } else if (delivery_make(what, options, &run->progress.observer, &delivered, &error) ||
               error->code == ERROR_INCOMPLETE) {
        print_delivered(what, options, &delivered);
    }
    if (error)
        term_say("%s", error->message);
    if (error && error->code != ERROR_INCOMPLETE) {
        g_autofree char *ref = what->ref ? text_shell_word(what->ref) : NULL;
        if (!options->force || !is_refused)
            findings_print(stderr, gate, TERM_INDENT);
        if (!options->force && is_refused)
            term_say("to apply it anyway: postern apply --force %s%s%s", run->id,
                     ref ? " --ref " : "", ref ?: "");
        return error_is_refusal(error) ? 1 : EXIT_USAGE;
    }
    if (gate_report_verdict(gate) == GATE_PASS && what->judged->secrets_unchecked)
        term_say(SUMMARY_SECRETS_UNCHECKED);
    if (as_json)
        layout_print_record(run->record);
    return error ? 1 : 0;
}

int command_apply(char ***argv)
{
    gboolean as_json = FALSE, force = FALSE, markers = FALSE, commits = FALSE;
    g_autofree char *branch = NULL, *ref = NULL;
    const GOptionEntry entries[] = {
        REF_OPTION(ref),
        {"branch", 0, 0, G_OPTION_ARG_FILENAME, &branch,
         "Put the change on a new branch, and leave the work tree alone", "NAME"},
        {"commits", 0, 0, G_OPTION_ARG_NONE, &commits,
         "Put the run's commits on the current branch", NULL},
        {"markers", 0, 0, G_OPTION_ARG_NONE, &markers,
         "On a conflict, write conflict markers and apply the rest", NULL},
        {"force", 0, 0, G_OPTION_ARG_NONE, &force,
         "Also apply what the gate refused, or an earlier apply held back", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print the run's record as JSON afterwards",
         NULL},
        {NULL}};
    g_auto(ChosenRun) run = {.takes_paths = true};
    if (!chosen_run_open(&run, argv, "Merges a change that passed the gate into the work tree.",
                         entries))
        return EXIT_USAGE;
    DeliveryOptions options = {branch, force, markers, commits, (const char *const *)run.paths};
    g_auto(Deliverable) what = delivery_main_change(run.state, run.record);
    return check_options(&options) && choose_result(&run, ref, &what)
               ? deliver(&run, &what, &options, as_json)
               : EXIT_USAGE;
}
