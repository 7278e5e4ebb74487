/* Finds what a code review is about: its base and head commits, and the git object directory that
 * holds them. review.c calls this first. A pull request, or a repository that is given by URL, is
 * fetched into Postern's own mirror, so the user's repository is never changed. */
#pragma once

#include "forge/client.h"
#include "reviewer/review_options.h"

/* For a closed pull request nothing is fetched, and `base`, `head` and the directories are NULL. */
typedef struct {
    char *root; /* the top of the repository's work tree, to which findings' paths may refer */
    char *dir;  /* the user's repository, or the mirror */
    char *objects_dir;
    char *shallow_file; /* git's `shallow` file, or NULL unless the clone is shallow */
    char *base;         /* a commit id */
    char *head;         /* a commit id */
    Remote *remote;     /* the repository on the forge, or NULL */
    json_t *pull;       /* the pull request, as forge/github/reviews.h describes it; or NULL */
    bool moved;         /* the pull request got a new head while it was being fetched */
} ReviewSubject;

/* Fills in *subject, which must be zeroed, from `options`. Clear *subject even on failure. `state`
 * is the path of Postern's state directory, which holds the mirrors. */
bool review_subject_open(ReviewSubject *subject, const char *state, const ReviewOptions *options,
                         const Forge *forge, GError **error);
void review_subject_clear(ReviewSubject *subject);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReviewSubject, review_subject_clear)
