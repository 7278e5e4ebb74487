/* x */
#pragma once

#include "change/work_tree/applied.h"
#include "change/work_tree/held_back.h"

typedef struct {
    const char *const *selection; /* see change/commits/selection.h */
    bool force;                   /* go past what held_back.h and side_effects.h find */
    bool markers;                 /* a conflict does not stop the rest */
    bool commits;                 /* put the run's commits on the current branch too */
    Applied applied;
    /* The run has other results, so what was applied and is no longer in its change may only have
     * moved to one of them. It is then guarded like the user's own work. */
    bool is_applied_set_aside;
    bool again; /* also bring what was applied before, where the user no longer has it */

    /* Asked whether to take what would be held back. */
    bool (*confirm)(const void *data, const HeldBack *held);
    const void *data;

    const char *command;        /* for messages: "postern apply RUN" */
    const char *journal_path;   /* see journal.h */
    json_t *journal_note;       /* is kept in the journal for the caller */
    bool journal_always;        /* write one even if nothing changes */
    const char *part_pack_path; /* where to write the pack of `part_tip`; NULL for none */
} ApplyRequest;

/* Starts zeroed. */
typedef struct {
    int file_count;   /* of the files written or deleted */
    int commit_count; /* of the commits put on the branch */
    int waiting;      /* how many paths with the run's own work are still to be applied */
    HeldBack held;
    Entries *marked;     /* files that now have conflict markers */
    Entries *unmarkable; /* conflicts that markers cannot show; the user's side stays */
    GString *overridden; /* a line for each hazard that was forced */
    char *part_tip;      /* what is applied now, as applied.h has it; NULL if that is the tip */
} ApplyOutcome;
