/* postern publish: a run's change to a branch on the remote, and its pull request. */
#include "cli/chosen_run.h"
#include "cli/commands.h"
#include "cli/published.h"
#include "cli/pull_flags.h"
#include "cli/setting_flags.h"
#include "gate/client.h"
#include "publish/publication.h"
#include "run/plan/run_policy.h"
#include "state/record.h"
#include "term/findings.h"
#include "term/print.h"

typedef struct {
    PullFlags pull;
    SettingWords settings;
    char *branch;
    char *remote;
    char *config_path;
    gboolean pr;
    gboolean no_pr;
    gboolean json;
} Options;

static void options_clear(Options *options)
{
    pull_flags_clear(&options->pull);
    setting_words_clear(&options->settings);
    g_free(options->branch);
    g_free(options->remote);
    g_free(options->config_path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool publish(ChosenRun *run, const Options *options, GError **error)
{
    if (options->pr && options->no_pr)
        return fail(error, "choose one of --pr and --no-pr");
    g_autoptr(Config) flags = setting_words_read(&options->settings, error);
    g_autoptr(Config) config =
        flags ? operator_config_load(options->config_path, flags, error) : NULL;
    g_autoptr(json_t) wanted = config ? pull_flags_read(&options->pull, error) : NULL;
    if (!wanted || (options->branch && !remote_check_branch(span_of(options->branch), error)))
        return false;
    json_object_update_new(
        wanted, json_pack("{s:s*, s:o*, s:o*}", "branch", options->branch, "remote",
                          options->remote ? json_text(options->remote) : NULL, "pull_request",
                          options->pr || options->no_pr ? json_boolean(options->pr) : NULL));
    g_autoptr(json_t) settings = forge_settings(config, json_object_get(run->record, "forge"));
    if (!publication_make(run->state, run->record, wanted, settings, NULL, &run->progress.observer,
                          error))
        return false;
    json_object_del(run->record, "error");
    return record_save(run->state, run->record, error);
}

int command_publish(char ***argv)
{
    g_auto(Options) options = {0};
    const GOptionArg one = G_OPTION_ARG_FILENAME, none = G_OPTION_ARG_NONE;
    const GOptionEntry entries[] = {
        {"branch", 0, 0, one, &options.branch, "The branch on the remote; default: postern/RUN",
         "NAME"},
        {"remote", 0, 0, one, &options.remote, "The remote, if not origin", "NAME"},
        {"pr", 0, 0, none, &options.pr, "Open a pull request; the default on GitHub", NULL},
        {"no-pr", 0, 0, none, &options.no_pr, "Publish the branch alone", NULL},
        PULL_FLAGS(options.pull),
        {"config", 0, 0, one, &options.config_path, "Read this, not your config.yaml", "FILE"},
        FORGE_FLAGS(&options.settings),
        {"json", 0, 0, none, &options.json, "Print the record afterwards", NULL},
        {NULL}};
    g_auto(ChosenRun) run = {0};
    if (!chosen_run_open(&run, argv,
                         "Publishes a change that passed the gate. It is safe to run again.",
                         entries))
        return EXIT_USAGE;
    const json_t *gate = json_object_get(run.record, "gate");
    g_autoptr(GError) error = NULL;
    if (gate_report_verdict(gate) == GATE_EMPTY && !publication_has_work(run.record) &&
        !record_is_unsettled(run.record)) {
        g_autofree char *words = record_explain_no_change(run.record);
        term_say("%s", words);
    } else if (publish(&run, &options, &error)) {
        term_say("run %s is published", run.id);
    } else {
        term_say("%s", error->message);
        if (!publication_has_work(run.record))
            findings_print(stderr, gate, 9);
    }
    published_print(stderr, run.record, 9, 1);
    const json_t *pull =
        json_object_get(json_object_get(run.record, "publication"), "pull_request");
    if (options.json) {
        term_print_json(run.record);
    } else if (!error && json_get_string(pull, "url")) {
        term_print(stdout, STYLE_PLAIN, "%s", json_get_string(pull, "url"));
        term_end_line(stdout);
    }
    if (!error)
        return 0;
    return error_is_refusal(error) ? 1 : EXIT_USAGE;
}
