/* Signs a run's commits outside the sandbox, if the user's git config has commit.gpgSign. The
 * user's own git does the signing, so every format, key and program works as in `git commit`. */
#pragma once

#include "base/git.h"

typedef struct {
    const char *user_dir; /* the repository whose config applies; NULL for the global one alone */
    const Git *git;       /* a `git_dir` of Postern's own: it has the commits, and gets the new */
    const char *tip;      /* has been through the gate */
    const char *const *stops; /* commits that stay as they are, with all that they reach */
    /* The head of a branch that may have some of the commits from an earlier delivery, or NULL.
     * Those are used again, since a second signature would give them other ids. */
    const char *delivered;
} Signing;

/* Returns the new tip, or a copy of `tip` if the user does not sign. Each commit keeps its tree,
 * parents, author, dates and message, and loses any signature that it had. Its committer becomes
 * the user, as in a rebase. Nothing is written to the user's repository. */
char *signing_sign(const Signing *signing, GError **error);
