/* The types that delivery.h and applying.h share. */
#pragma once

#include "change/commits/change_set.h"
#include "model/record_facts.h"
#include "state/state.h"

/* One result of a run, as the gate judged it. */
typedef struct {
    const char *state;
    Record *record;
    const char *id;
    const char *ref;      /* the name of a kept result; NULL for the run's main change */
    const Record *judged; /* `record`, or for a kept result a record of that result alone */
    /* What a kept result needs, and deliverable_clear() frees. */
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
    const char *branch; /* make this branch, and leave the work tree alone */
    /* Go past what apply would hold back, any hazard, and a refusal if record_can_force() holds.
     * Only for the owner of a local run, who has been shown the findings. */
    bool force;
    bool markers;
    bool commits;
    const char *const *paths; /* as the user typed them; NULL for all */
} DeliveryOptions;

/* Starts zeroed. */
typedef struct {
    char *root;
    int file_count;
    int commit_count;
    int waiting; /* how many paths of the run's work are not applied yet */
} Delivered;
