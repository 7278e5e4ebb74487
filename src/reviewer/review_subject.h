/* What a review is of: two commits, and where their objects are. */
#pragma once

#include "forge/client.h"
#include "reviewer/review_options.h"

/* Starts zeroed. */
/* A closed pull request has no `base`. */
typedef struct {
    char *root; /* of the checkout that was named */
    char *dir;  /* the user's repository, or a mirror */
    char *objects_dir;
    char *shallow_file; /* or NULL */
    char *base;
    char *head;
    Remote *remote; /* or NULL */
    json_t *pull;   /* as forge/github/reviews.h has it; or NULL */
    bool moved;     /* its head moved while it was being fetched */
} Subject;

bool subject_open(Subject *subject, const char *state, const ReviewOptions *options,
                  const Forge *forge, GError **error);
void subject_clear(Subject *subject);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Subject, subject_clear)
