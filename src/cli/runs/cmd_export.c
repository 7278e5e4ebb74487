/* `postern export`: copies out a file or directory that a run left outside its change, such as a
 * build product that git ignores. */
#include "base/text.h"
#include "change/export.h"
#include "cli/chosen_run.h"
#include "cli/commands.h"
#include "gate/client.h"
#include "term/findings.h"
#include "term/print.h"

enum {
    LEFT_OUT_SHOWN = 10,
};

static void print_left_out(const json_t *left_out)
{
    size_t count = json_array_size(left_out);
    for (size_t i = 0; i < MIN(count, LEFT_OUT_SHOWN); i++) {
        const json_t *each = json_array_get(left_out, i);
        term_print(stderr, STYLE_WARN, "%*sleft out %s: %s", TERM_INDENT, "",
                   json_get_text(each, "path"), json_get_text(each, "reason"));
        term_end_line(stderr);
    }
    if (count > LEFT_OUT_SHOWN) {
        term_print(stderr, STYLE_WARN, "%*sand %zu more", TERM_INDENT, "", count - LEFT_OUT_SHOWN);
        term_end_line(stderr);
    }
}

int command_export(char ***argv)
{
    gboolean as_json = FALSE;
    gboolean force = FALSE;
    const GOptionEntry entries[] = {
        {"force", 0, 0, G_OPTION_ARG_NONE, &force,
         "Overwrite files, and export what holds a secret or could not be scanned", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print what was exported, as JSON", NULL},
        {NULL}};
    if (!command_parse(argv, "RUN|last PATH DEST",
                       "Copies out a file or directory that a run left outside its change, such as "
                       "an ignored one.\n"
                       "It is scanned for secrets first. `postern show` lists what is kept.",
                       entries))
        return EXIT_USAGE;
    if (g_strv_length(*argv) != 4) {
        term_say("name the run, the path to copy and its destination, as in `postern export last "
                 "build .`");
        return EXIT_USAGE;
    }
    g_auto(ChosenRun) run = {0};
    if (!chosen_run_find(&run, (*argv)[1]))
        return EXIT_USAGE;

    ExportRequest request = {run.state,  run.record, (*argv)[2],
                             (*argv)[3], force,      &run.progress.observer};
    g_auto(ExportResult) result = {0};
    g_autoptr(GError) error = NULL;
    bool done = export_files(&request, &result, &error);
    bool is_flagged = result.scan && gate_report_verdict(result.scan) != GATE_PASS;
    if (!done) {
        term_say("%s", error->message);
        findings_print(stderr, result.scan, TERM_INDENT);
        if (is_flagged && !force)
            term_say("to export it anyway, add --force");
        return error_is_refusal(error) ? 1 : EXIT_USAGE;
    }
    term_say("exported %lld file%s of run %s to %s%s", result.files, text_plural(result.files),
             run.id, result.target, is_flagged ? ", although the scan did not pass" : "");
    findings_print(stderr, result.scan, TERM_INDENT);
    print_left_out(result.left_out);
    if (as_json) {
        g_autoptr(json_t) answer =
            json_pack("{s:s, s:o, s:o, s:I, s:O, s:O}", "id", run.id, "path",
                      json_text(result.path), "target", json_text(result.target), "files",
                      result.files, "scan", result.scan, "left_out", result.left_out);
        term_print_json(answer);
    }
    return 0;
}
