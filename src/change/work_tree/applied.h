/* Tracks how much of a run's change has been applied, since the user may take only some files, and
 * a thread may add more work later. That state is kept as a private commit. The next apply, of this
 * run or of one that continues it, brings only what differs from that commit.
 *
 * A change set is the difference between two commits, `from` and `tip`
 * (change/commits/change_set.h). If all of it was applied, the private commit is simply that
 * `tip`. */
#pragma once

#include "change/commits/merge.h"

/* What earlier applies have brought. */
typedef struct {
    const char *tip; /* the id of that private commit; NULL if nothing has been applied */
    /* The change set's `from` at that time; NULL if that was the commit that the run started
     * from. */
    const char *from;
    const char *pack_path; /* the pack that has `tip` */
} Applied;

/* Returns the id of the commit that the next apply is measured from: `merger->from`, plus what has
 * been applied. */
char *applied_start(const Merger *merger, const Applied *applied, GError **error);

/* Makes the commit that describes a partial apply: the files of `start`, from applied_start(), with
 * the edits `taken`. Writes its pack to `pack_path`, and returns its id. */
char *applied_save(const Merger *merger, const char *start, Entries *taken, const char *pack_path,
                   GError **error);
