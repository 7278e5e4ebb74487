/* The agent's part of a review: an ordinary run with no repository, which is shown the files
 * read-only and may reach its model and nothing else. */
#pragma once

#include "reviewer/review_options.h"

/* Starts zeroed. */
typedef struct {
    Preset *preset; /* NULL for a command of the user's that is no known agent */
    char **command;
    const char *result; /* the name of the file in /output */
    const char *member; /* as in review/protocol.h */
    json_t *hide;
} Reviewer;

bool reviewer_choose(Reviewer *reviewer, const Config *config, char **command, GError **error);
void reviewer_clear(Reviewer *reviewer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reviewer, reviewer_clear)

/* `dir` is what "prepare" has filled. Returns the descriptor of the result, or -1. *run_id is set
 * if there was a run. */
int reviewer_run(const Reviewer *reviewer, const ReviewOptions *options, const char *state,
                 const Config *config, const char *dir, const Observer *observer, char **run_id,
                 GError **error);
