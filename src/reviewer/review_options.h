/* The options of one code review: what to review, and who reviews it. `postern review` and a
 * worker's job fill them in for review_execute() in review.h. */
#pragma once

#include "run/launch.h"

typedef struct {
    char *repo;        /* a path, a URL or OWNER/NAME; NULL for the current repository */
    char *base;        /* the revision that the change is compared with */
    char *head;        /* the revision to review; NULL for HEAD */
    unsigned pull;     /* the number of a pull request to review in place of those two; or 0 */
    gboolean dry_run;  /* review the pull request, but post nothing */
    char *findings;    /* a file of findings to use in place of running an agent; "-" is stdin */
    char **command;    /* a command to run in place of the configured agent; may be empty */
    char *config_path; /* NULL for the usual config file */
    Config *settings;  /* the settings that were given as flags */
    const CredentialSource *credentials;
    const Assignment *assignment; /* for a review on a worker; NULL on a person's own machine */
} ReviewOptions;
