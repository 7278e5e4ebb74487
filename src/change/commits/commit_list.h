/* Reads a range of commits from a git directory into structs, with two git processes however many
 * there are. It serves the code that makes a run's commits again: replay, rebase and signing. The
 * authors and messages of a run's commits are untrusted text. */
#pragma once

#include "base/git.h"

typedef struct {
    char *id;
    char **parents; /* their ids; empty for a root commit */
    char *tree;
    char *author;    /* "Name <address> seconds zone"; "" if the commit has none */
    char *committer; /* in the same form as `author` */
    char *encoding;  /* of the message; NULL for UTF-8 */
    GString *message;
} Commit;

/* Returns an array of Commit: those that `tip` reaches and none of `stops` does, parents first.
 * `stops` is a list of commit ids that ends with NULL. The array owns its elements. */
GPtrArray *commit_list_read(const Git *git, const char *tip, const char *const *stops,
                            GError **error);
