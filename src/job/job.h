/* What the steps of postern-job share. A job is one process that does one step of a server's run
 * for a worker; worker/job_protocol.h lists the steps. A job turns its order into the options and
 * config that a local command would have, and then calls the same code as that command.
 *
 * The order comes from the worker and is trusted. The settings in its request come from a team
 * member, and are limited by the worker's config (policy/config/team_settings.h). */
#pragma once

#include "credentials/server_source.h"
#include "run/run.h"
#include "worker/job_protocol.h"

typedef struct {
    Order *order;
    Observer observer; /* passes notices to the worker */

    /* Set by job_configure(). */
    ServerCredentials credentials;
    Assignment assignment;
    RunSpec spec;   /* its `settings` are those that the project and the request may set */
    Config *config; /* the worker's config, with those settings applied */
    json_t *forge_settings;
    char *url; /* of the run's repository, or NULL */
} Job;

/* Reads the order from JOB_FD_ORDER. */
bool job_open(Job *job, GError **error);

/* Works out the run's options and config from the order and the worker's config file. Fails if the
 * request asks for more than that file allows, or if the run would have no sandbox on a server with
 * several members. */
bool job_configure(Job *job, GError **error);

void job_clear(Job *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

/* Returns the argument for run_execute() that starts the order's run. The result borrows from
 * `job`. Call job_configure() first. */
Launch job_launch(Job *job, RunMode mode);

/* Returns the path of the worker's mirror of the repository, after a fetch if one is needed. If
 * `base` is a commit id, a mirror that has that commit needs no fetch. If `base` is NULL, neither
 * does a recently fetched mirror that is at the order's `head`. The caller has a cache_hold(). */
char *job_fetch(const Job *job, const char *base, GError **error);

/* Writes the record's change set into the order's `dir`, for the worker to upload, and returns the
 * step's result, {"record"}. The run's other results, such as stashes, do not leave the worker, so
 * `record` is changed to list them as not kept. */
json_t *job_export(const Job *job, Record *record, GError **error);

/* Makes a directory for the checkpoint's run in the state directory `state`, and links the
 * checkpoint's pack into it, if there is a pack. The order must have a `record`. */
bool job_import(const Job *job, const char *state, GError **error);

/* Gives *error, if it is set, the code ERROR_TRY_AGAIN, which makes the server queue the run for
 * another attempt. Returns NULL, for the caller to return. */
void *job_try_again(GError **error);

/* The function for each JobStep. Each returns the step's result, or NULL with an error. */
json_t *step_run(Job *job, GError **error);
json_t *step_review(Job *job, GError **error);
json_t *step_publish(Job *job, GError **error);
json_t *step_thread(Job *job, GError **error);
json_t *step_exec(Job *job, GError **error);
json_t *step_load_history(Job *job, GError **error);
json_t *step_save_history(Job *job, GError **error);
json_t *step_settle(Job *job, GError **error);
json_t *step_stop(Job *job, GError **error);
