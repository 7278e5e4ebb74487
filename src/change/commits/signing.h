/* Signs a run's commits on their way to a branch or a pull request, if the user's git config has
 * commit.gpgSign. This happens outside the sandbox, so the run never has the key. The user's own
 * git does the signing, so every format, key and program works as in `git commit`. */
#pragma once

#include "base/git.h"

typedef struct {
    /* The repository whose config applies; NULL for the global config alone. */
    const char *user_dir;
    /* A git directory of Postern's own, which has the commits and gets the signed ones. */
    const Git *git;
    const char *tip; /* the last commit to sign; it must have been through the gate */
    /* Commits that stay as they are, with their history; ended by NULL. */
    const char *const *stops;
    /* The head of a branch to which some of these commits may have been pushed before, or NULL.
     * Those signed commits are used again, since a second signature would give them other ids. */
    const char *delivered;
} Signing;

/* Returns the id of the signed tip, or a copy of `tip` if the user does not sign commits. Each
 * commit keeps its tree, author, dates and message, and loses any signature that it had. Its
 * committer becomes the user, as in a rebase. Nothing is written to the user's repository. */
char *signing_sign(const Signing *signing, GError **error);
