/* The API's routes that list, show, stop and publish local runs and threads. */
#include "base/fd.h"
#include "dashboard/catalog.h"
#include "dashboard/subcommand.h"
#include "model/run_options.h"
#include "state/ledger.h"
#include "state/record_file.h"
#include "state/state.h"
#include "summary/summary.h"

static json_t *list_of_kind(Call *call, const char *kind, GError **error)
{
    Page page;
    if (!page_begin(&page, call, error))
        return NULL;
    Filter filter = {kind, call_query(call, "status"), call_query(call, "repository")};
    catalog_search(local_of(call), &filter, &page);
    return page_finish(&page);
}

static json_t *list_runs(Call *call, GError **error)
{
    return list_of_kind(call, call_query(call, "kind"), error);
}

static json_t *list_threads(Call *call, GError **error)
{
    return list_of_kind(call, "thread", error);
}

static json_t *get_run(Call *call, GError **error)
{
    g_autoptr(Record) record = local_find_run(call, error);
    if (!record)
        return NULL;
    if (record_status_is(record, STATUS_RUNNING))
        record_add_network(local_of(call)->state, record);
    json_t *shown = local_present(local_of(call), record);
    g_autoptr(Lines) summary =
        summary_make(record, &(SummaryOptions){local_of(call)->state, .is_full = true});
    json_object_update_new(shown, json_pack("{s:o, s:o}", "record", record_to_json(record),
                                            "summary", lines_to_json(summary)));
    return shown;
}

static json_t *reload_and_present(Call *call, GError **error)
{
    g_autoptr(Record) record = local_find_run(call, error);
    return record ? local_present(local_of(call), record) : NULL;
}

/* Signals the run's supervisor. SIGCONT follows, since a supervisor that was suspended with
 * Ctrl-Z must resume in order to exit. */
static bool terminate(const char *state, const char *id, GError **error)
{
    if (!scratch_signal_maker(state, id, SIGTERM, error))
        return refuse_as(error, 409);
    scratch_signal_maker(state, id, SIGCONT, NULL);
    return true;
}

static json_t *stop(Call *call, GError **error)
{
    Local *local = local_of(call);
    g_autoptr(Record) record = local_find_run(call, error);
    const char *id = record ? record->id : NULL;
    if (!record || (record_is_open_thread(record)
                        ? !subcommand_run_words(local, error, "thread", "stop", id)
                        : !record_has_ended(record) && !terminate(local->state, id, error)))
        return NULL;
    return reload_and_present(call, error);
}

/* For a live run, `postern show` is run first, since that takes its present files through the
 * gate. */
static json_t *get_changes(Call *call, GError **error)
{
    g_autoptr(Record) record = local_find_run(call, error);
    if (record_is_unsettled(record))
        return refuse(error, 409, "the run has no change set; its status is %s",
                      run_status_name(record->status));
    if (record_status_is(record, STATUS_RUNNING)) {
        bool is_judged = subcommand_run_words(local_of(call), error, "show", record->id);
        record_free(record);
        record = is_judged ? local_find_run(call, error) : NULL;
    }
    return record ? record_changes_to_json(record) : NULL;
}

static json_t *get_publication(Call *call, GError **error)
{
    g_autofree char *id = local_find_id(call, error);
    return id ? ledger_load(local_of(call)->state, id, error) ?: refuse_as(error, 409) : NULL;
}

/* Returns the arguments of `postern publish` for the request body `wanted`. Each value is joined
 * to its flag with "=", so that a value cannot be mistaken for another flag. */
static char **publish_words(const char *id, json_t *wanted)
{
    g_autoptr(json_t) request = json_pack("{s:O}", SECTION_PUBLISH, wanted);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "publish", id, NULL);
    for (const RunOption *option = run_options; option < run_options + run_option_count; option++) {
        const json_t *value =
            option->forms & FORM_REMOTE_PUBLISH ? run_option_get(option, request) : NULL;
        g_autofree char *word = g_strconcat(
            "--", run_option_flag(option), option->type == OPTION_SWITCH ? NULL : "=",
            option->type == OPTION_FILE ? "/dev/stdin" : json_string_value(value), NULL);
        if (value)
            g_strv_builder_add(words, word);
    }
    if (json_is_false(json_object_get(wanted, "pull_request")))
        g_strv_builder_add(words, "--no-pr");
    return g_strv_builder_end(words);
}

static json_t *publish(Call *call, GError **error)
{
    g_autofree char *id = local_find_id(call, error);
    if (!id)
        return NULL;
    g_auto(GStrv) words = publish_words(id, call->body);
    AUTO_CLOSE int body_fd = fd_from_bytes(span_of(json_get_text(call->body, "body")), error);
    if (body_fd < 0 ||
        !subcommand_run(local_of(call), (const char *const *)words, body_fd, -1, error))
        return NULL;
    g_autoptr(Record) record = local_find_run(call, error);
    if (record && !record_can_publish(record))
        return refuse(error, 409, "the run has no change to publish");
    return record ? local_present(local_of(call), record) : NULL;
}

const NamedHandler local_runs[] = {{"list_runs", list_runs},
                                   {"list_threads", list_threads},
                                   {"get_run", get_run},
                                   {"cancel_run", stop},
                                   {"stop_thread", stop},
                                   {"get_changes", get_changes},
                                   {"get_publication", get_publication},
                                   {"publish", publish},
                                   {NULL}};
