/* From a finished run's change set to a branch on the remote, and its pull request. It may be asked
 * for any number of times: there is one update of the branch, and one pull request. */
#pragma once

#include "publish/publisher.h"

/* What is wanted is {"remote", "branch", "pull_request", "title", "body", "draft", "base"}, all of
 * them optional. A member of `wanted` replaces the one that the run has stored. */
bool publication_want(const char *state, const char *id, json_t *wanted, GError **error);

/* The branch of a run that names none. */
char *publication_default_branch(const char *id);

/* Ahead of a run: whether a pull request could be opened afterwards. */
bool publication_check_ready(const PublisherOptions *options, GError **error);

/* As run_secrets_load(), but secrets that cannot be had are an error only if `wanted`, which may be
 * NULL, has text that must be searched for them. */
bool publication_load_secrets(const char *state, const Record *record, const json_t *wanted,
                              GPtrArray **secrets, GError **error);

/* Sets the record's "publication". The error has the code ERROR_REFUSED if the gate refused, and
 * ERROR_CONFLICT if the remote or the lease did. `wanted`, and `approvals` with its secrets, may be
 * NULL; the secrets are then those that were kept with the run. */
bool publication_make(const char *state, Record *record, json_t *wanted, json_t *settings,
                      const Approvals *approvals, const Observer *observer, GError **error);
