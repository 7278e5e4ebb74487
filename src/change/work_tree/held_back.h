/* Keeps an apply from destroying work that is in none of the user's commits. A run starts with the
 * user's uncommitted work and may throw it away, as `git checkout .` does. Applying that would lose
 * the work for good. So apply holds such edits back, unless the user confirms or forces them. */
#pragma once

#include "change/commits/merge.h"

/* What the run did to the user's uncommitted work in one file. */
typedef enum {
    HELD_DELETION,  /* deleted the file, which therefore stays */
    HELD_REVERT,    /* dropped the user's edits, which stay; the run's other edits are applied */
    HELD_OVERWRITE, /* replaced the user's content, so none of the run's version is applied */
    HELD_KINDS,     /* the number of kinds */
} HeldKind;

typedef struct {
    Entries *paths[HELD_KINDS]; /* the affected paths, by kind */
    Entries *instead; /* for each of those paths, the entry to apply in place of the run's */
} HeldBack;

/* Fills in `held`, which starts zeroed. `sides` is the merge that apply is about to make: `ours` is
 * the user's work tree, and `theirs` the run's. If `guards_applied` is true, what an earlier apply
 * brought is protected like the user's own work. */
bool held_back_find(const Merger *merger, const MergeSides *sides, bool guards_applied,
                    HeldBack *held, GError **error);

void held_back_clear(HeldBack *held);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HeldBack, held_back_clear)

int held_back_count(const HeldBack *held, HeldKind kind);

/* Returns text for the user: a line for each kind, with its first few paths. Returns NULL if
 * nothing is held back. */
char *held_back_describe(const HeldBack *held);
