/* What is to be reviewed, and how. */
#pragma once

#include "run/launch.h"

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
    const CredentialSource *credentials;
    const Assignment *assignment; /* NULL on a person's own machine */
} ReviewOptions;
