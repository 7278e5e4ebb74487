/* What can be done with a finished run's change set. */
#pragma once

#include "base/json.h"
#include "change/commits/diff.h"
#include "model/observer.h"
#include "state/state.h"

/* One result of a run, as the gate judged it. */
typedef struct {
    const char *state;
    json_t *record;
    const char *id;
    const char *ref;      /* the name of a kept result; NULL for the run's main change */
    const json_t *judged; /* has its "gate", "changes", "tip" and "from" */
    /* What a kept result needs, and deliverable_clear() frees. */
    json_t *judgement;
    Scratch *scratch;
    char *pack_path;
} Deliverable;

Deliverable delivery_main_change(const char *state, json_t *record);

/* Makes `what`, which is the main change, the kept result `ref` instead, and gates that. */
bool delivery_choose_kept(Deliverable *what, const char *ref, const Observer *observer,
                          GError **error);

void deliverable_clear(Deliverable *what);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Deliverable, deliverable_clear)

/* A change set, with a scratch directory for as long as it is open. Starts zeroed. */
typedef struct {
    Scratch *scratch;
    char *pack_path;
    json_t *repository; /* with its present path, if that was looked for */
    ChangeSet changes;
} OpenChanges;

bool delivery_open(const char *state, json_t *record, OpenChanges *opened, GError **error);
void delivery_close(OpenChanges *opened);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpenChanges, delivery_close)

/* The error has the code ERROR_REFUSED. */
bool delivery_check_passed(const json_t *record, GError **error);

/* Whether the gate refused it, kept it, and found nothing that leads into .git or out of the tree.
 */
bool delivery_can_force(const json_t *judged);

/* Whether it has commits and changes no file, as when a run commits what the user had staged. */
bool delivery_has_only_commits(const json_t *judged);

/* Whether it has no change now, though an earlier one was applied. To apply it takes that back. */
bool delivery_undoes(const json_t *record);

typedef struct {
    const char *branch; /* make this branch, and leave the work tree alone */
    /* Go past what apply would hold back, any hazard, and a refusal if delivery_can_force() holds.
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

void delivered_clear(Delivered *delivered);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Delivered, delivered_clear)

/* Applies it to the work tree, or makes the branch, and notes that in the record. The error has the
 * code ERROR_REFUSED if the gate did not pass it, ERROR_CONFLICT if nothing could be changed, and
 * ERROR_INCOMPLETE if it was applied with conflicts, or without some of the run's own content. */
bool delivery_make(const Deliverable *what, const DeliveryOptions *options,
                   const Observer *observer, Delivered *delivered, GError **error);

/* delivery_make() for the main change. */
bool delivery_apply(const char *state, json_t *record, const DeliveryOptions *options,
                    const Observer *observer, GError **error);

/* Writes its patch, whatever the verdict; nothing if the run changed nothing. */
bool delivery_diff(const Deliverable *what, DiffFormat format, const char *const *paths, int out_fd,
                   GError **error);
