/* diff and apply. */
#include "base/fd.h"
#include "base/git.h"
#include "base/refusal.h"
#include "base/text.h"
#include "cli/chosen_run.h"
#include "cli/command.h"
#include "cli/findings.h"
#include "cli/summary.h"
#include "cli/ui.h"
#include "gate/client.h"
#include "run/delivery.h"
#include "run/record.h"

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
        ui_print_bytes(stdout, patch_style(line), line);
        ui_end_line(stdout);
    }
}

static bool print_diff(ChosenRun *run, bool as_json, GError **error)
{
    /* Exact bytes for a pipe or a file, so that `git apply` takes them. */
    bool is_exact = !as_json && !isatty(STDOUT_FILENO);
    if (is_exact && !run->is_locked)
        return delivery_diff(run->state, run->record, true, STDOUT_FILENO, error);

    AUTO_CLOSE int fd = fd_from_bytes(span_of(""), error);
    if (fd < 0 || !delivery_diff(run->state, run->record, as_json || is_exact, fd, error))
        return false;
    chosen_run_unlock(run);
    lseek(fd, 0, SEEK_SET);
    g_autoptr(GString) patch = fd_read_all(fd, GIT_OUTPUT_MAX, error);
    if (!patch)
        return fail_prefix(error, "the patch: ");
    if (is_exact)
        return fd_write_all(STDOUT_FILENO, span_of_string(patch), error);
    if (as_json) {
        /* By its length: what git takes for text may hold a NUL. */
        g_autofree char *text = g_utf8_make_valid(patch->str, (gssize)patch->len);
        g_autoptr(json_t) result =
            json_pack("{s:s, s:O?, s:s}", "id", run->id, "changes",
                      json_object_get(run->record, "changes"), "patch", text);
        ui_print_json(result);
    } else {
        show_patch(span_of_string(patch));
    }
    return true;
}

int command_diff(char ***argv)
{
    gboolean as_json = FALSE;
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print the files and the patch", NULL}, {NULL}};
    g_auto(ChosenRun) run = {0};
    if (!chosen_run_open(&run, argv, "Prints a run's change as a patch.", entries))
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    if (!print_diff(&run, as_json, &error) && !ui_reader_is_gone())
        ui_say("%s", error->message);
    return error ? EXIT_USAGE : 0;
}

int command_apply(char ***argv)
{
    gboolean as_json = FALSE;
    gboolean force = FALSE;
    g_autofree char *branch = NULL;
    const GOptionEntry entries[] = {
        {"branch", 0, 0, G_OPTION_ARG_FILENAME, &branch, "Make a new branch instead", "NAME"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &force, "Apply it although it was refused", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print the record afterwards", NULL},
        {NULL}};
    g_auto(ChosenRun) run = {0};
    if (!chosen_run_open(&run, argv, "Merges a change that passed the gate into the work tree.",
                         entries))
        return EXIT_USAGE;

    g_autoptr(GError) error = NULL;
    const json_t *gate = json_object_get(run.record, "gate");
    bool shown = force && delivery_can_force(run.record);
    if (shown) {
        ui_say("forcing run %s past these findings", run.id);
        findings_print(stderr, gate, 9);
    }
    if (gate_report_verdict(gate) == GATE_EMPTY && !record_is_unsettled(run.record) &&
        !delivery_undoes(run.record)) {
        ui_say("run %s changed nothing", run.id);
    } else if (!(force ? delivery_force : delivery_apply)(run.state, run.record, branch,
                                                          &run.progress.observer, &error)) {
        ui_say("%s", error->message);
        if (!shown)
            findings_print(stderr, gate, 9);
        if (!force && delivery_can_force(run.record))
            ui_say("to apply it all the same: postern apply --force %s", run.id);
        return error_is_refusal(error) ? 1 : EXIT_USAGE;
    } else if (branch) {
        ui_say("the change of run %s is on the new branch %s", run.id, branch);
    } else {
        json_int_t count = json_get_integer(json_object_get(run.record, "changes"), "file_count");
        ui_say("applied run %s: %lld file%s in %s", run.id, count, text_plural(count),
               json_get_string(json_object_get(run.record, "repository"), "path"));
    }
    if (gate_report_verdict(gate) == GATE_PASS &&
        json_is_true(json_object_get(run.record, "secrets_unchecked")))
        ui_say(SUMMARY_SECRETS_UNCHECKED);
    if (as_json)
        ui_print_json(run.record);
    return 0;
}
