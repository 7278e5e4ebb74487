/* `postern apply`: brings a run's change into the user's repository. With --ref, it acts on another
 * branch, stash or worktree that the run left. */
#include "base/text.h"
#include "change/applying.h"
#include "change/delivery.h"
#include "cli/chosen_result.h"
#include "cli/commands.h"
#include "gate/client.h"
#include "state/record_file.h"
#include "summary/change.h"
#include "summary/summary.h"
#include "term/findings.h"
#include "term/layout.h"
#include "term/print.h"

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
    return check_options(&options) && chosen_result_set(&run, ref, &what)
               ? deliver(&run, &what, &options, as_json)
               : EXIT_USAGE;
}
