/* Publishes a finished run: pushes its change set to a branch on the remote, and opens a pull
 * request for that branch. `postern publish`, `postern run --pr` and workers call it. Publishing is
 * safe to repeat: however often it is asked for, the branch is updated once and there is one pull
 * request.
 *
 * `wanted` is a JSON object with the options, all of which may be absent: "remote", "branch",
 * "base" (the branch to merge into), "pull_request" (whether to open one), "title", "body" and
 * "draft". They are stored in the run's ledger (state/ledger.h), so that a later attempt uses them
 * too. */
#pragma once

#include "publish/publisher.h"

/* Stores the options of `wanted` for run `id`, over any stored ones of the same name. Borrows
 * `wanted`. */
bool publication_want(const char *state, const char *id, json_t *wanted, GError **error);

/* Returns the branch to which run `id` is published if the options name none. */
char *publication_default_branch(const char *id);

/* Checks, before a run starts, that a pull request could be opened afterwards: the remote is on
 * GitHub, the credential has the permissions, and the branch may be written. */
bool publication_check_ready(const PublisherOptions *options, GError **error);

/* Calls run_secrets_load(). If the secrets cannot be loaded, this fails only if `wanted`, which may
 * be NULL, has a title or a body that must be searched for them. */
bool publication_load_secrets(const char *state, const Record *record, const json_t *wanted,
                              GPtrArray **secrets, GError **error);

/* Publishes the run, and updates the record's `publication` in memory. `wanted` may be NULL, to use
 * only the stored options. `settings` comes from forge_settings(). If `approvals` is NULL, nobody
 * is asked to approve anything. The gate looks for the secrets in `approvals` if it has any, and
 * otherwise for those that were stored with the run.
 *
 * The error has the code ERROR_REFUSED if the gate refused the change, and ERROR_CONFLICT if the
 * remote rejected it or someone else has moved the branch. */
bool publication_make(const char *state, Record *record, json_t *wanted, json_t *settings,
                      const Approvals *approvals, const Observer *observer, GError **error);
