/* One step's view of its order. */
#pragma once

#include "credentials/server_source.h"
#include "run/run.h"
#include "worker/job_protocol.h"

typedef struct {
    Order *order;
    Observer observer;
    /* Set by job_configure(). */
    ServerCredentials credentials;
    Assignment assignment;
    RunSpec spec; /* its `settings` are those that the project and the request may set */
    Config *config;
    json_t *forge_settings;
    char *url; /* of the repository; or NULL */
} Job;

bool job_open(Job *job, GError **error);
bool job_configure(Job *job, GError **error);
void job_clear(Job *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

/* For a run of the order's request. Call job_configure() first. */
Launch job_launch(Job *job, RunMode mode);

/* Brings the mirror up to date, unless it has the commit `base`, which may be NULL. Returns its
 * path. The caller holds the cache. */
char *job_fetch(const Job *job, const char *base, GError **error);

/* Leaves the record's change set in the job's directory, and returns the step's result. */
json_t *job_export(const Job *job, Record *record, GError **error);

/* Makes the checkpoint's pack that of the run in `state`. */
bool job_import(const Job *job, const char *state, GError **error);

/* Gives an error that is set the code ERROR_TRY_AGAIN, and returns NULL. */
void *job_try_again(GError **error);

/* The steps of worker/job_protocol.h. */
json_t *step_run(Job *job, GError **error);
json_t *step_review(Job *job, GError **error);
json_t *step_publish(Job *job, GError **error);
json_t *step_thread(Job *job, GError **error);
json_t *step_exec(Job *job, GError **error);
json_t *step_load_history(Job *job, GError **error);
json_t *step_save_history(Job *job, GError **error);
json_t *step_settle(Job *job, GError **error);
json_t *step_stop(Job *job, GError **error);
