/* The types that delivery.h and applying.h share. To "deliver" a result of a run is to apply it to
 * the user's work tree, or to make a local branch of it. A result is either the run's main change,
 * or another branch, stash or worktree that the run left, which is called a kept result
 * (kept.h). */
#pragma once

#include "change/commits/change_set.h"
#include "change/work_tree/apply_request.h"
#include "model/record_facts.h"
#include "state/state.h"

/* One result of a run, as the gate judged it. */
typedef struct {
    const char *state;
    Record *record;       /* the run's record, in which a delivery is noted */
    const char *id;       /* the run's id */
    const char *ref;      /* the name of a kept result; NULL for the run's main change */
    const Record *judged; /* has the verdict: `record` itself, or `judgement` for a kept result */
    /* Only a kept result has these three, and deliverable_clear() frees them: a record with the
     * verdict on that result alone, a temporary directory, and the gate's pack in it. */
    Record *judgement;
    Scratch *scratch;
    char *pack_path;
} Deliverable;

/* A change set, with a scratch directory for as long as it is open. Starts zeroed. */
typedef struct {
    Scratch *scratch;
    char *pack_path;
    RunRepository repository; /* borrows from the record, but may have the repository's new path */
    ChangeSet changes;
} OpenChanges;

typedef struct {
    const char *branch; /* if set, make this branch, and leave the work tree alone */
    /* Also applies what would be held back to protect the user's uncommitted work, and a change
     * that the gate refused if record_can_force() allows that. Only for the owner of a local run,
     * who has been shown the findings. */
    bool force;
    bool markers;             /* write conflict markers, rather than fail on a conflict */
    bool commits;             /* also add the run's commits to the user's branch */
    const char *const *paths; /* the paths to apply, as the user typed them; NULL for all */
    const Unasked *unasked;   /* for --live; or NULL */
} DeliveryOptions;

/* What a delivery did. Starts zeroed. */
typedef struct {
    char *root; /* the top of the user's work tree */
    int file_count;
    int commit_count;
    int waiting; /* how many paths of the run's work are not applied yet */
} Delivered;
