/* The options and the outcome of change_set_apply() (apply.h), which merges a run's change into the
 * user's work tree. The code that plans an apply and the code that carries it out share them. */
#pragma once

#include "change/work_tree/applied.h"
#include "change/work_tree/held_back.h"

/* Makes an apply one of --live, which the user did not ask for just now. It leaves out each file
 * that it cannot take, and applies the rest. */
typedef struct {
    Entries *refused; /* paths that the gate has findings in; may be NULL */
    /* Paths that are left out while the run has these entries. An apply that finds more fails with
     * ERROR_CONFLICT, and adds them here. */
    Entries *needing_force;
    Entries *forceable; /* gets those of them that this apply met */
    Entries *conflicts; /* gets the paths that conflict */
    Entries *busy;      /* gets those that some program has open for writing */
    Entries *written;   /* gets the paths that were written or deleted; may be NULL */
} Unasked;

typedef struct {
    /* The paths to apply (change/commits/selection.h); NULL for all. */
    const char *const *selection;
    Entries *skipped; /* paths to leave as they are, even if the change undoes an earlier apply */
    /* Apply even what would destroy the user's uncommitted work (held_back.h), or edit their hooks
     * or git config, or stop git ignoring a file (side_effects.h). */
    bool force;
    /* Write conflict markers and apply the rest, where a conflict would stop it all. */
    bool markers;
    const Unasked *unasked; /* or NULL */
    bool commits;           /* also put the run's commits on the current branch */
    Applied applied;        /* what earlier applies brought */
    /* The run has other branches, stashes or worktrees. So work that was applied earlier and is no
     * longer in its change may only have moved to one of them, and is protected like the user's
     * own. */
    bool applied_may_have_moved;
    bool is_remembered; /* what this apply brings is noted for the next, even if that is everything
                         */
    Entries *ignored;   /* paths that the run now ignores, under which no file is deleted */
    bool again;         /* also bring what was applied before, where the user no longer has it */

    /* Asks the user whether to apply what would be held back, and returns true for yes. */
    bool (*confirm)(const void *data, const HeldBack *held);
    const void *data; /* for `confirm` */

    const char *command;      /* for messages: "postern apply RUN" */
    const char *journal_path; /* where to save what undo needs (journal.h) */
    json_t *journal_note;     /* is kept in the journal for the caller */
    bool journal_always;      /* write a journal even if nothing changes */
    /* Where to write the pack for the outcome's `part_tip`; NULL to make neither. */
    const char *part_pack_path;
} ApplyRequest;

/* What an apply did. The caller passes it zeroed. */
typedef struct {
    int file_count;      /* of the files written or deleted */
    int commit_count;    /* of the commits put on the branch */
    int waiting;         /* how many paths with the run's own work are still to be applied */
    HeldBack held;       /* what was not applied, to protect the user's uncommitted work */
    Entries *marked;     /* files that now have conflict markers */
    Entries *unmarkable; /* conflicts that markers cannot show; the user's side stays */
    Entries *wanted;     /* the run's entry at each path that the apply is for */
    GString *overridden; /* a line for each side effect that only `force` allowed */
    /* A commit with what has been applied so far (applied.h); NULL if that is just the tip. */
    char *part_tip;
} ApplyOutcome;
