/* The steps of postern-job that run a command, review a pull request, and publish a change. They
 * call the same code as `postern run`, `postern review` and `postern publish`. */
#include "base/fd.h"
#include "cache/cache.h"
#include "job/job.h"
#include "policy/store_entry.h"
#include "publish/publication.h"
#include "reviewer/review.h"
#include "state/ledger.h"
#include "state/record_file.h"
#include "state/state.h"

json_t *step_run(Job *job, GError **error)
{
    AUTO_CLOSE int hold = job_configure(job, error) ? cache_hold(job->order->state, error) : -1;
    g_autofree char *mirror = hold >= 0 && job->url ? job_fetch(job, NULL, error) : NULL;
    if (hold < 0 || (job->url && !mirror))
        return NULL;
    close_fd(&hold);
    Launch launch = job_launch(job, MODE_COMMAND);
    g_autoptr(Record) record = run_execute(job->order->state, &launch, &job->observer, error);
    return record ? job_export(job, record, error) : NULL;
}

json_t *step_review(Job *job, GError **error)
{
    if (!job_configure(job, error))
        return NULL;
    ReviewOptions options = {.repo = job->url,
                             .pull = (unsigned)job->order->number,
                             .command = (char *[]){NULL},
                             .config_path = job->order->config,
                             .settings = job->spec.settings,
                             .credentials = &job->credentials.source,
                             .assignment = &job->assignment};
    g_autoptr(json_t) review = review_execute(job->order->state, &options, &job->observer, error);
    if (!review)
        return job_try_again(error);
    for (const char *const *key = (const char *const[]){"body", "comments", "fallback", NULL}; *key;
         key++)
        json_object_del(review, *key);
    g_autoptr(Record) record = record_load(job->order->state, job->order->id, NULL);
    return json_pack("{s:O, s:o*}", "review", review, "record",
                     record ? record_to_json(record) : NULL);
}

/* If the request has a "lead" and no "body", the pull request's body is that lead followed by the
 * agent's answer. */
static json_t *make_publish_options(const Job *job)
{
    json_t *wanted = json_copy(job->spec.publish);
    if (job->spec.push_branch)
        json_object_set_new(wanted, "branch", json_string(job->spec.push_branch));
    const char *lead = json_get_string(wanted, "lead"), *answer = job->order->answer;
    if (lead && !json_object_get(wanted, "body"))
        json_object_set_new(wanted, "body", json_sprintf("%s\n\n%s", lead, answer ?: ""));
    json_object_del(wanted, "lead");
    return wanted;
}

/* Returns the run's secret variables, whose values are to be kept out of approval requests. The
 * order has them only if the command was run in this attempt. */
static GPtrArray *variables_of(const Job *job)
{
    GPtrArray *secrets = secret_list_new();
    const json_t *entries = job->order->entries;
    for (size_t i = 0; i < json_array_size(entries) && secrets->len < SECRET_COUNT_MAX; i++) {
        const json_t *entry = json_array_get(entries, i);
        if (json_member_is(entry, "class", CLASS_VARIABLE))
            g_ptr_array_add(secrets, secret_new(json_get_text(entry, "name"),
                                                span_of(json_get_text(entry, "value"))));
    }
    return secrets;
}

/* The run to publish may be a live thread on this worker, or may have run on another worker. So the
 * run is rebuilt from its checkpoint in a separate state directory, and the paths in its record are
 * replaced with this worker's. */
json_t *step_publish(Job *job, GError **error)
{
    Record *record = job->order->record;
    RunRepository *repository = &record->repository;
    json_t *ledger = job->order->publication;
    codec_set_json(&record->publication, json_incref(ledger));
    if (!record_can_publish(record))
        return json_object();
    g_autofree char *state = g_build_filename(job->order->dir, JOB_PUBLISHING, NULL);
    AUTO_CLOSE int hold = job_configure(job, error) ? cache_hold(job->order->state, error) : -1;
    g_autofree char *mirror = hold >= 0 ? job_fetch(job, repository->base ?: "", error) : NULL;
    if (!mirror || !job_import(job, state, error))
        return NULL;
    g_autofree char *store = g_build_filename(mirror, ".git/objects", NULL);
    codec_set_text(&repository->path, mirror);
    codec_set_text(&repository->store, store);
    codec_set_text(&repository->mirror_of, job->url);
    const char *id = record->id;
    g_autoptr(Scratch) live = scratch_create_as(state, id, error);
    g_autoptr(json_t) wanted = make_publish_options(job);
    g_autoptr(GPtrArray) secrets = variables_of(job);
    Approvals approvals = approvals_for(state, id, job->config, secrets, &job->observer);
    if (live && (!ledger || ledger_save(state, id, ledger, error)) &&
        publication_make(state, record, wanted, job->forge_settings, &approvals, &job->observer,
                         error))
        return json_pack("{s:b}", "published", true);
    return error_is_refusal(*error) ? NULL : job_try_again(error);
}
