/* Keeps an apply from destroying work that is in none of the user's commits. */
#pragma once

#include "change/commits/merge.h"

/* What the run did to the user's work in a file. */
typedef enum {
    HELD_DELETION,
    HELD_REVERT,    /* dropped the user's edits; any edits of its own can be had without that */
    HELD_OVERWRITE, /* the run's own content is held back too */
    HELD_KINDS,
} HeldKind;

typedef struct {
    Entries *paths[HELD_KINDS];
    Entries *instead; /* what to apply at each path that is affected, in place of the run's entry */
} HeldBack;

/* `sides` is the change to be applied; its `ours` is the work tree. With `guards_applied`,
 * what an earlier apply brought counts as the user's work too. `held` starts zeroed. */
bool held_back_find(const Merger *merger, const MergeSides *sides, bool guards_applied,
                    HeldBack *held, GError **error);

void held_back_clear(HeldBack *held);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HeldBack, held_back_clear)

int held_back_count(const HeldBack *held, HeldKind kind);

/* One line for each kind, with its first few paths. NULL if nothing is held back. */
char *held_back_describe(const HeldBack *held);
