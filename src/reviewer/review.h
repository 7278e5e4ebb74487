/* One review: of two commits here, or of a pull request, where it is then posted. */
#pragma once

#include "run/run.h"

typedef struct {
    char *repo; /* NULL for the current one */
    char *base;
    char *head;
    unsigned pull;    /* in place of those two; or 0 */
    gboolean dry_run; /* of a pull request: nothing is posted */
    char *findings;   /* a file in place of an agent's run; "-" is stdin */
    char **command;   /* in place of the preset's; may be empty */
    char *config_path;
    Config *settings; /* those of the flags */
} ReviewOptions;

/* Returns what "check" answers in review/protocol.h, with the agent's "run", and once it is posted
 * the "outcome" and "url" of forge/github/reviews.h. Or only why it was "skipped". */
json_t *review_execute(const char *state, const ReviewOptions *options, const Observer *observer,
                       GError **error);
