/* Tells one state of a thread's change from another. Its tip cannot: a thread that has slept makes
 * new commits of the same work. */
#pragma once

#include "server/db/db.h"

/* A digest of the stored patch and its verdict. The caller has locked `run`, a row of runs. */
char *slack_change_digest(Db *db, const json_t *run);
