/* Lists the paths at which two git trees differ, for the gate's rules to judge. The trees are
 * untrusted, so the walk is bounded. Subtrees that are the same on both sides are not read. */
#pragma once

#include "gate/history.h"

/* One changed path. A side that has no file there has the mode MODE_NONE. A directory is listed
 * only if it is new and empty, since its name must be judged too. */
typedef struct {
    Node old;
    Node new;
    size_t old_len; /* the length of the leading part of `path` that existed before */
    char path[];
} Change;

typedef struct {
    Node from;
    Node to;
    /* Of Node, or NULL: more root trees. A path is left out if `to` has the same there as one of
     * them. */
    const GArray *others;
    /* Of Import, or NULL. A path is left out if merged upstream work made the very same change. */
    const GArray *imports;
} Diff;

/* Returns an array of Change. *visited counts the paths walked, across calls, because a few small
 * trees that refer to each other many times can name billions. Too many paths, or a malformed new
 * tree, gives an error in the domain GATE_REFUSAL (report.h). */
GPtrArray *diff_trees(Repo *repo, const Diff *diff, size_t *visited, GError **error);
