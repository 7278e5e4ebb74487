/* What has been applied of a change so far, as a commit of Postern's own. It is the run's tip if
 * all of that was applied. The next apply, of this run or of one that continues it, brings what
 * differs from it. */
#pragma once

#include "change/commits/merge.h"

typedef struct {
    const char *tip;  /* NULL if nothing has been applied */
    const char *from; /* of the change at that time; NULL if it was the base */
    const char *pack_path;
} Applied;

/* The commit that an apply starts from: `merger->from` with what has been applied. */
char *applied_start(const Merger *merger, const Applied *applied, GError **error);

/* Makes a commit of `start` with `taken`, writes its pack, and returns its id. */
char *applied_save(const Merger *merger, const char *start, Entries *taken, const char *pack_path,
                   GError **error);
