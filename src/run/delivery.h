/* What can be done with a finished run's change set. */
#pragma once

#include "base/json.h"
#include "run/observer.h"
#include "run/state.h"
#include "workspace/change_set.h"

/* A record's change set, with a scratch directory for as long as it is open. Starts zeroed. */
typedef struct {
    Scratch *scratch;
    char *pack_path;
    ChangeSet changes;
} OpenChanges;

bool delivery_open(const char *state, json_t *record, OpenChanges *opened, GError **error);
void delivery_close(OpenChanges *opened);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpenChanges, delivery_close)

/* The error has the code ERROR_REFUSED. */
bool delivery_check_passed(const json_t *record, GError **error);

/* Applies it to the work tree, or with `branch` makes that branch, and notes it in the record.
 * The error has the code ERROR_REFUSED if the gate did not pass it, and ERROR_CONFLICT for a
 * conflict. */
bool delivery_apply(const char *state, json_t *record, const char *branch, const Observer *observer,
                    GError **error);

/* Whether it has no change now, though an earlier one was applied. To apply it takes that back. */
bool delivery_undoes(const json_t *record);

/* Tells a follow-up what has been applied of the change that it goes on with. */
bool delivery_inherit(const char *state, const json_t *earlier, json_t *record, GError **error);

/* Whether the gate refused it, kept it, and found nothing that leads into .git or out of the tree.
 */
bool delivery_can_force(const json_t *record);

/* As delivery_apply(), past any hazard, and past a refusal if delivery_can_force() holds. Only for
 * the owner of a local run, who has been shown the findings. */
bool delivery_force(const char *state, json_t *record, const char *branch, const Observer *observer,
                    GError **error);

/* Writes its patch, whatever the verdict; nothing if the run changed nothing. */
bool delivery_diff(const char *state, json_t *record, bool binary, int out_fd, GError **error);
