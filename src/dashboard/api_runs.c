/* Local runs and threads: reading, stopping and publishing them. */
#include "base/fd.h"
#include "dashboard/catalog.h"
#include "dashboard/subcommand.h"
#include "publish/publication.h"
#include "state/ledger.h"
#include "state/record.h"
#include "state/state.h"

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
    json_t *record = local_find_run(call, error);
    if (!record)
        return NULL;
    if (record_status_is(record, STATUS_RUNNING))
        record_add_network(local_of(call)->state, record);
    json_t *shown = local_present(local_of(call), record);
    json_object_set(shown, "record", record);
    return shown;
}

static json_t *present_anew(Call *call, GError **error)
{
    const json_t *record = local_find_run(call, error);
    return record ? local_present(local_of(call), record) : NULL;
}

/* One that was suspended with Ctrl-Z must go on in order to end. */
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
    const json_t *record = local_find_run(call, error);
    const char *id = json_get_string(record, "id");
    if (!record || (record_is_open_thread(record) && !errand(local, error, "thread", "stop", id)) ||
        (record_is_unsettled(record) && !terminate(local->state, id, error)))
        return NULL;
    return present_anew(call, error);
}

/* `show` takes a live thread's workspace through the gate. */
static json_t *get_changes(Call *call, GError **error)
{
    const json_t *record = local_find_run(call, error);
    if (record_is_unsettled(record))
        return refuse(error, 409, "the run has no change set; it is running");
    if (record_status_is(record, STATUS_RUNNING))
        record = errand(local_of(call), error, "show", json_get_string(record, "id"))
                     ? local_find_run(call, error)
                     : NULL;
    if (!record)
        return NULL;
    json_t *changes = call_pick(record, "gate changes tip");
    json_object_update_new(changes, call_pick(json_object_get(record, "repository"), "base"));
    return changes;
}

static json_t *get_publication(Call *call, GError **error)
{
    const char *id = json_get_string(local_find_run(call, error), "id");
    return id ? ledger_load(local_of(call)->state, id, error) ?: refuse_as(error, 409) : NULL;
}

/* A value is in one word with its flag, so that it cannot pass for another. */
static char **publish_words(const char *id, const json_t *wanted)
{
    static const char *const flags[][2] = {
        {"branch", "--branch="}, {"base", "--pr-base="}, {"title", "--title="}};
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "publish", id, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        const char *value = json_get_string(wanted, flags[i][0]);
        g_autofree char *word = g_strconcat(flags[i][1], value, NULL);
        if (value)
            g_strv_builder_add(words, word);
    }
    const json_t *pull = json_object_get(wanted, "pull_request");
    if (pull)
        g_strv_builder_add(words, json_is_true(pull) ? "--pr" : "--no-pr");
    if (json_is_true(json_object_get(wanted, "draft")))
        g_strv_builder_add(words, "--draft");
    if (json_get_string(wanted, "body"))
        g_strv_builder_add(words, "--body-file=/dev/stdin");
    return g_strv_builder_end(words);
}

static json_t *publish(Call *call, GError **error)
{
    const char *id = json_get_string(local_find_run(call, error), "id");
    if (!id)
        return NULL;
    g_auto(GStrv) words = publish_words(id, call->body);
    AUTO_CLOSE int body_fd = fd_from_bytes(span_of(json_get_text(call->body, "body")), error);
    if (body_fd < 0 ||
        !subcommand_run(local_of(call), (const char *const *)words, body_fd, -1, error))
        return NULL;
    const json_t *record = local_find_run(call, error);
    if (record && !publication_has_work(record))
        return refuse(error, 409, "the run has no change");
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
