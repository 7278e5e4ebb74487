/* Identifies the current version of a thread's change set, so that Slack is told of each version
 * once, and a Publish button publishes only the version that it was posted for. The id of the
 * last commit would not do, since a resumed thread makes new commits of the same work. */
#pragma once

#include "server/db/db.h"

/* Returns a hex digest of the stored patch and of the gate's verdict on it. `run` is a row of
 * the table runs, which the caller has locked. */
char *slack_change_digest(Db *db, const json_t *run);
