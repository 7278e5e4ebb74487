/* `postern publish`: pushes a run's change to a branch on the remote, and opens its pull
 * request. */
#include "cli/chosen_run.h"
#include "cli/commands.h"
#include "publish/publication.h"
#include "run/plan/run_policy.h"
#include "state/record_file.h"
#include "summary/published.h"
#include "term/findings.h"
#include "term/layout.h"
#include "term/option_flags.h"
#include "term/print.h"

static bool publish(ChosenRun *run, const RunSpec *spec, GError **error)
{
    g_autoptr(Config) config = operator_config_load(spec->config_path, spec->settings, error);
    if (!config)
        return false;
    g_autoptr(json_t) settings = forge_settings(config, run->record->forge);
    if (!publication_make(run->state, run->record, spec->publish, settings, NULL,
                          &run->progress.observer, error))
        return false;
    codec_set_text(&run->record->error, NULL);
    return record_save(run->state, run->record, error);
}

int command_publish(char ***argv)
{
    g_autoptr(OptionFlags) flags = option_flags_new(FORM_PUBLISH, NULL);
    g_auto(ChosenRun) run = {0};
    if (!chosen_run_open(&run, argv,
                         "Pushes a change that passed the gate to a branch, and opens its pull "
                         "request.\nIt is safe to run again.",
                         option_flags_entries(flags)))
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    g_auto(RunSpec) spec = {0};
    if (!option_flags_read(flags, NULL, &spec, &error)) {
        term_say("%s", error->message);
        return EXIT_USAGE;
    }
    if (record_verdict(run.record) == GATE_EMPTY && !record_can_publish(run.record) &&
        !record_is_unsettled(run.record)) {
        g_autofree char *words = summary_of_no_change(run.record);
        term_say("%s", words);
    } else if (publish(&run, &spec, &error)) {
        term_say("run %s is published", run.id);
    } else {
        term_say("%s", error->message);
        if (!record_can_publish(run.record))
            findings_print(stderr, run.record->gate, TERM_INDENT);
    }
    g_autoptr(Lines) published = lines_new(1);
    summary_add_publication(published, run.record->publication);
    layout_print(stderr, published, 0, TERM_INDENT);
    if (spec.json) {
        layout_print_record(run.record);
    } else if (!error && record_pull_url(run.record)) {
        term_print(stdout, STYLE_PLAIN, "%s", record_pull_url(run.record));
        term_end_line(stdout);
    }
    if (!error)
        return 0;
    return error_is_refusal(error) ? 1 : EXIT_USAGE;
}
