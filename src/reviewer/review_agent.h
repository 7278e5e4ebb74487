/* Chooses and runs the agent of a code review, for review.c. The agent gets an ordinary run with no
 * repository: it sees the files and the diff read-only, can reach its model's API and no other
 * host, and writes its findings in /output. Those findings are untrusted. */
#pragma once

#include "reviewer/review_options.h"

/* The agent or command that reviews. Start with a zeroed one. */
typedef struct {
    Preset *preset; /* the known agent; NULL for a command of the user's that is not one */
    char **command;
    const char *result; /* the name of the file in /output that will have the findings */
    const char *member; /* the JSON member of that file that has them; see review/protocol.h */
    json_t *hide;       /* the repository's files to keep from the agent; see review/export.h */
} Reviewer;

/* Fills in *reviewer. `command` is the user's own command; if it is empty, the agent that `config`
 * names is used, or else the default one. Fails if that agent cannot give structured findings. */
bool reviewer_choose(Reviewer *reviewer, const Config *config, char **command, GError **error);
void reviewer_clear(Reviewer *reviewer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reviewer, reviewer_clear)

/* Runs the reviewer on `dir`, which the "prepare" operation of review/protocol.h has filled.
 * Returns a descriptor of the file with its findings, or -1. If the run left a record, sets *run_id
 * to a copy of its id, even on failure. */
int reviewer_run(const Reviewer *reviewer, const ReviewOptions *options, const char *state,
                 const Config *config, const char *dir, const Observer *observer, char **run_id,
                 GError **error);
