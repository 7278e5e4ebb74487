/* `postern diff`: prints a run's change, or how the files of two runs differ. */
#include "base/fd.h"
#include "base/git.h"
#include "change/comparison.h"
#include "cli/chosen_result.h"
#include "cli/commands.h"
#include "gate/client.h"
#include "term/findings.h"
#include "term/pager.h"
#include "term/print.h"

typedef struct {
    gboolean as_stat;
    gboolean as_json;
    gboolean no_pager;
} DiffOutput;

/* A pipe or a file gets the patch unescaped, so that `git apply` accepts it. */
static bool is_exact(const DiffOutput *output)
{
    return !output->as_json && !isatty(STDOUT_FILENO);
}

static DiffFormat format_of(const DiffOutput *output)
{
    if (output->as_stat)
        return DIFF_STAT;
    return output->as_json || is_exact(output) ? DIFF_BINARY : DIFF_READABLE;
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

static void show_patch(FILE *stream, const void *patch)
{
    for (Span rest = span_of_string(patch), line; span_take(&rest, '\n', &line);) {
        term_print_bytes(stream, patch_style(line), line);
        term_end_line(stream);
    }
}

/* Prints the patch that is in the file `fd`. With --json, it is printed as a member of `result`. */
static bool print_patch(const DiffOutput *output, int fd, json_t *result, GError **error)
{
    lseek(fd, 0, SEEK_SET);
    g_autoptr(GString) patch = fd_read_all(fd, GIT_OUTPUT_MAX, error);
    if (!patch)
        return fail_prefix(error, "the patch: ");
    if (is_exact(output))
        return fd_write_all(STDOUT_FILENO, span_of_string(patch), error);
    if (output->as_json) {
        /* The length is passed because a file that git treats as text may hold a NUL. */
        g_autofree char *text = g_utf8_make_valid(patch->str, (gssize)patch->len);
        json_object_set_new(result, output->as_stat ? "stat" : "patch", json_string(text));
        term_print_json(result);
    } else if (output->no_pager || patch->len == 0) {
        show_patch(stdout, patch);
    } else {
        pager_show(show_patch, patch);
    }
    return true;
}

/* Here and below, a failure that sets no error has been printed already. */
static bool print_change(ChosenRun *run, const char *ref, const DiffOutput *output, GError **error)
{
    g_auto(Deliverable) what = delivery_main_change(run->state, run->record);
    if (!chosen_result_set(run, ref, &what))
        return false;
    /* The run's summary showed the gate's verdict only for the main change. */
    const json_t *gate = what.judged->gate;
    if (ref && gate_report_verdict(gate) < GATE_EMPTY) {
        term_say("the gate did not pass %s of run %s", ref, run->id);
        findings_print(stderr, gate, TERM_INDENT);
    }
    const char *const *paths = (const char *const *)run->paths;
    if (is_exact(output) && !run->is_locked)
        return delivery_diff(&what, format_of(output), paths, STDOUT_FILENO, error);

    /* The patch goes to memory first, so that a live run is unlocked before anything is written. */
    AUTO_CLOSE int fd = fd_from_bytes(span_of(""), error);
    if (fd < 0 || !delivery_diff(&what, format_of(output), paths, fd, error))
        return false;
    chosen_run_unlock(run);
    g_autoptr(json_t) result =
        json_pack("{s:s, s:O?}", "id", run->id, "changes", what.judged->changes);
    return print_patch(output, fd, result, error);
}

/* Only one run is locked at a time, since both words may mean the same one. */
static bool print_comparison(ChosenRun *first, const char *word, const DiffOutput *output,
                             GError **error)
{
    g_auto(ChosenRun) second = {0};
    g_auto(ComparedRun) from = COMPARED_RUN_NONE;
    g_auto(ComparedRun) to = COMPARED_RUN_NONE;
    if (!compared_run_open(first->state, first->record, &from, error))
        return false;
    chosen_run_unlock(first);
    if (!chosen_run_find(&second, word) ||
        !compared_run_open(second.state, second.record, &to, error))
        return false;
    chosen_run_unlock(&second);
    const RunRepository *one = &first->record->repository, *other = &second.record->repository;
    bool same_start = g_strcmp0(one->base, other->base) == 0;
    if (!same_start && !output->as_json)
        term_say("the runs started from different commits or edits, and the diff includes that");
    g_autoptr(json_t) result = json_pack("{s:s, s:s, s:b, s:[]}", "from", first->id, "to",
                                         second.id, "same_start", same_start, "files");
    AUTO_CLOSE int fd = fd_from_bytes(span_of(""), error);
    return fd >= 0 &&
           comparison_write(first->state, &from, &to, format_of(output),
                            (const char *const *)first->paths, fd,
                            output->as_json ? json_object_get(result, "files") : NULL, error) &&
           print_patch(output, fd, result, error);
}

int command_diff(char ***argv)
{
    DiffOutput output = {0};
    g_autofree char *ref = NULL;
    const GOptionEntry entries[] = {
        REF_OPTION(ref),
        {"stat", 0, 0, G_OPTION_ARG_NONE, &output.as_stat, "Print how much each file changed",
         NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &output.as_json,
         "Print the list of files and the patch as JSON", NULL},
        {"no-pager", 0, 0, G_OPTION_ARG_NONE, &output.no_pager, "Use no pager on a terminal", NULL},
        {NULL}};
    g_auto(ChosenRun) run = {.paths = command_take_rest(*argv)};
    if (!command_parse(argv, "[RUN|last [RUN]] [-- PATH...]",
                       "Prints a run's change as a patch, or how the files of two runs differ.",
                       entries))
        return EXIT_USAGE;
    guint count = g_strv_length(*argv) - 1;
    if (count > (ref ? 1 : 2)) {
        term_say("`postern diff%s; paths go after `--`",
                 ref ? " --ref` takes only one run" : "` takes at most two runs");
        return EXIT_USAGE;
    }
    if (!chosen_run_find(&run, (*argv)[1] ?: "last"))
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    bool is_done = count == 2 ? print_comparison(&run, (*argv)[2], &output, &error)
                              : print_change(&run, ref, &output, &error);
    if (error && !term_reader_is_gone())
        term_say("%s", error->message);
    return is_done ? 0 : EXIT_USAGE;
}
