#include "run/post_run.h"

#include "base/file.h"
#include "change/delivery.h"
#include "gate/client.h"
#include "publish/publication.h"
#include "state/output_log.h"
#include "state/record_file.h"

/* Secret values are starred out of the pull request's texts before they are stored. */
static bool store_publish_options(const PostRun *post, const Part *part, GError **error)
{
    json_t *asked = post->spec->publish;
    g_autoptr(json_t) wanted = json_pack("{s:s}", "branch", post->branch);
    const char *name;
    json_t *value;
    json_object_foreach (asked, name, value) {
        g_autofree char *text = json_is_string(value) ? output_log_redact(post->approvals->secrets,
                                                                          json_string_value(value))
                                                      : NULL;
        json_object_set_new(wanted, name, text ? json_text(text) : json_incref(value));
    }
    g_autofree char *dir = state_run_path(post->state, part->scratch->id, NULL);
    return file_make_dirs(dir, error) &&
           publication_want(post->state, part->scratch->id, wanted, error);
}

bool post_run_prepare(const PostRun *post, GError **error)
{
    const RunSpec *spec = post->spec;
    for (guint i = 0; i < post->parts->len; i++) {
        const Part *part = post->parts->pdata[i];
        const char *mirror_of = part->record->repository.mirror_of;
        if (mirror_of && (spec->apply || spec->branch))
            return fail(error,
                        "--apply and --branch need a local checkout, but the repository was given "
                        "as %s; use --pr, or run in a clone of it",
                        mirror_of);
        g_autofree char *dir = scratch_path(part->scratch, "rehearsal");
        PublisherOptions trial = {.state = post->state,
                                  .record = part->record,
                                  .forge = post->forge,
                                  .remote = "origin",
                                  .branch = post->branch,
                                  .base = json_get_string(spec->publish, "base"),
                                  .dir = dir};
        if (spec->publish && !publication_check_ready(&trial, error))
            return fail_prefix(error, "--pr: ");
        if ((spec->publish || post->pushes) && !store_publish_options(post, part, error))
            return false;
    }
    return true;
}

/* Returns an exit code. A failure clears *may_go_on, unless the other parts can still be
 * delivered. */
static int deliver_part(const PostRun *post, const Part *part, bool *may_go_on)
{
    const RunSpec *spec = post->spec;
    DeliveryOptions delivery = {.branch = spec->branch, .commits = spec->commits};
    g_autoptr(GError) error = NULL;
    if (spec->publish
            ? publication_make(post->state, part->record, NULL, post->forge->settings,
                               post->approvals, post->observer, &error)
            : delivery_apply(post->state, part->record, &delivery, post->observer, &error))
        return 0;
    codec_set_text(&part->record->error, error->message);
    *may_go_on = error->code == ERROR_INCOMPLETE;
    return spec->publish && error->code == ERROR_REFUSED ? EXIT_REFUSED : EXIT_FAILED;
}

int post_run_deliver(const PostRun *post)
{
    const RunSpec *spec = post->spec;
    const GPtrArray *parts = post->parts;
    GateVerdict worst = GATE_PASS;
    for (guint i = 0; i < parts->len; i++)
        worst = MIN(worst, record_verdict(((const Part *)parts->pdata[i])->record));
    if (worst < GATE_EMPTY)
        return worst == GATE_REFUSE ? EXIT_REFUSED : EXIT_FAILED;
    if (!run_spec_delivers(spec))
        return 0;

    /* If this process is killed while it publishes, the saved records must show a failure. */
    Record *first = ((const Part *)parts->pdata[0])->record;
    g_autoptr(GError) error = NULL;
    if (!record_is_open_thread(first))
        first->exit_code = EXIT_FAILED;
    parts_link_records(parts);
    if (spec->publish && !parts_save(post->state, parts, &error)) {
        codec_set_text(&first->error, error->message);
        return EXIT_FAILED;
    }
    int exit_code = 0;
    bool may_go_on = true;
    for (guint i = 0; i < parts->len && may_go_on; i++) {
        const Part *part = parts->pdata[i];
        if (spec->publish ? record_can_publish(part->record)
                          : record_verdict(part->record) == GATE_PASS ||
                                (spec->apply && record_undoes_apply(part->record)))
            exit_code = deliver_part(post, part, &may_go_on) ?: exit_code;
    }
    return exit_code;
}

int post_run_deliver_record(const char *state, Record *record, const RunSpec *spec,
                            const Approvals *approvals)
{
    g_autofree char *id = g_strdup(record->id);
    Part part = {&(Scratch){id}, record};
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    g_ptr_array_add(parts, &part);
    const json_t *wanted = json_object_get(record->publication, "wanted");
    g_autofree char *branch = g_strdup(spec->push_branch ?: json_get_string(wanted, "branch"))
                                  ?: publication_default_branch(id);
    PostRun post = {
        state, spec, parts, &(Forge){record->forge}, branch, approvals, approvals->observer};
    g_autoptr(GError) error = NULL;
    if (!spec->publish || store_publish_options(&post, &part, &error))
        return post_run_deliver(&post);
    codec_set_text(&record->error, error->message);
    return EXIT_FAILED;
}
