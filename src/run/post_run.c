#include "run/post_run.h"

#include "base/file.h"
#include "change/delivery.h"
#include "gate/client.h"
#include "publish/publication.h"
#include "state/output_log.h"
#include "state/record.h"

static bool store_wanted(const PostRun *outlet, const Part *part, GError **error)
{
    json_t *asked = outlet->options->pull_request;
    g_autoptr(json_t) wanted = json_pack("{s:s, s:o*}", "branch", outlet->branch, "pull_request",
                                         asked ? json_true() : NULL);
    const char *name;
    json_t *value;
    json_object_foreach (asked, name, value) {
        g_autofree char *text =
            json_is_string(value)
                ? output_log_redact(outlet->approvals->secrets, json_string_value(value))
                : NULL;
        json_object_set_new(wanted, name, text ? json_text(text) : json_incref(value));
    }
    g_autofree char *dir = state_run_path(outlet->state, part->scratch->id, NULL);
    return file_make_dirs(dir, error) &&
           publication_want(outlet->state, part->scratch->id, wanted, error);
}

bool post_run_prepare(const PostRun *outlet, GError **error)
{
    const RunOptions *options = outlet->options;
    for (guint i = 0; i < outlet->parts->len; i++) {
        const Part *part = outlet->parts->pdata[i];
        const char *mirror_of =
            json_get_string(json_object_get(part->record, "repository"), "mirror_of");
        if (mirror_of && (options->apply || options->branch))
            return fail(error,
                        "--apply and --branch need a work tree, and %s is a mirror; use --pr",
                        mirror_of);
        g_autofree char *dir = scratch_path(part->scratch, "rehearsal");
        PublisherOptions rehearsal = {.state = outlet->state,
                                      .record = part->record,
                                      .forge = outlet->forge,
                                      .remote = "origin",
                                      .branch = outlet->branch,
                                      .base = json_get_string(options->pull_request, "base"),
                                      .dir = dir};
        if (options->pull_request && !publication_check_ready(&rehearsal, error))
            return fail_prefix(error, "--pr: ");
        if ((options->pull_request || outlet->pushes) && !store_wanted(outlet, part, error))
            return false;
    }
    return true;
}

static GateVerdict verdict_of(const Part *part)
{
    return gate_report_verdict(json_object_get(part->record, "gate"));
}

/* *may_go_on is whether the other parts are still to be delivered. */
static int deliver_part(const PostRun *outlet, const Part *part, bool *may_go_on)
{
    const RunOptions *options = outlet->options;
    DeliveryOptions delivery = {.branch = options->branch, .commits = options->commits};
    g_autoptr(GError) error = NULL;
    if (options->pull_request
            ? publication_make(outlet->state, part->record, NULL, outlet->forge->settings,
                               outlet->approvals, outlet->observer, &error)
            : delivery_apply(outlet->state, part->record, &delivery, outlet->observer, &error))
        return 0;
    record_set(part->record, "error", json_text(error->message));
    *may_go_on = error->code == ERROR_INCOMPLETE;
    return options->pull_request && error->code == ERROR_REFUSED ? EXIT_REFUSED : EXIT_FAILED;
}

int post_run_deliver(const PostRun *outlet)
{
    const RunOptions *options = outlet->options;
    const GPtrArray *parts = outlet->parts;
    GateVerdict worst = GATE_PASS;
    for (guint i = 0; i < parts->len; i++)
        worst = MIN(worst, verdict_of(parts->pdata[i]));
    if (worst < GATE_EMPTY)
        return worst == GATE_REFUSE ? EXIT_REFUSED : EXIT_FAILED;
    if (!options->apply && !options->branch && !options->pull_request)
        return 0;

    /* This is what the records say if the process is killed from here on. */
    json_t *first = ((const Part *)parts->pdata[0])->record;
    g_autoptr(GError) error = NULL;
    if (!record_is_open_thread(first))
        record_set(first, "exit_code", json_integer(EXIT_FAILED));
    parts_describe(parts);
    if (options->pull_request && !parts_save(outlet->state, parts, &error)) {
        record_set(first, "error", json_text(error->message));
        return EXIT_FAILED;
    }
    int exit_code = 0;
    bool may_go_on = true;
    for (guint i = 0; i < parts->len && may_go_on; i++)
        if (options->pull_request
                ? publication_has_work(((const Part *)parts->pdata[i])->record)
                : verdict_of(parts->pdata[i]) == GATE_PASS ||
                      (options->apply && delivery_undoes(((const Part *)parts->pdata[i])->record)))
            exit_code = deliver_part(outlet, parts->pdata[i], &may_go_on) ?: exit_code;
    return exit_code;
}

int post_run_deliver_record(const char *state, json_t *record, const RunOptions *options,
                            const Approvals *approvals)
{
    g_autofree char *id = g_strdup(json_get_string(record, "id"));
    Part part = {&(Scratch){id}, record};
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    g_ptr_array_add(parts, &part);
    const json_t *wanted = json_object_get(json_object_get(record, "publication"), "wanted");
    g_autofree char *branch = g_strdup(options->push_branch ?: json_get_string(wanted, "branch"))
                                  ?: publication_default_branch(id);
    PostRun outlet = {state,
                      options,
                      parts,
                      &(Forge){json_object_get(record, "forge")},
                      branch,
                      approvals,
                      approvals->observer};
    g_autoptr(GError) error = NULL;
    if (!options->pull_request || store_wanted(&outlet, &part, &error))
        return post_run_deliver(&outlet);
    record_set(record, "error", json_text(error->message));
    return EXIT_FAILED;
}
