/* Gives the user a result of a finished run: applies it to their work tree, makes a local branch of
 * it, or prints it as a patch. `postern apply`, `postern diff` and `postern run --apply` call this
 * module. It enforces the gate's verdict: a result that did not pass can be printed, but is
 * delivered only by force. deliverable.h has the types. */
#pragma once

#include "base/json.h"
#include "change/commits/diff.h"
#include "change/deliverable.h"
#include "model/observer.h"
#include "state/state.h"

/* Returns the Deliverable for the run's main change. It borrows both arguments. */
Deliverable delivery_main_change(const char *state, Record *record);

/* Changes `what` from the main change to the run's other branch, stash or worktree called `ref`,
 * and has the gate judge that. A refusal is no failure here: the verdict is in `what->judged`. */
bool delivery_choose_kept(Deliverable *what, const char *ref, const Observer *observer,
                          GError **error);

void deliverable_clear(Deliverable *what);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Deliverable, deliverable_clear)

/* Opens the run's main change set, whatever its verdict. Fails if the run is still going or has no
 * change set. */
bool delivery_open(const char *state, Record *record, OpenChanges *opened, GError **error);
void delivery_close(OpenChanges *opened);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpenChanges, delivery_close)

/* Fails with ERROR_REFUSED unless the gate passed the run's change, or the run changed nothing. */
bool delivery_check_passed(const Record *record, GError **error);

void delivered_clear(Delivered *delivered);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Delivered, delivered_clear)

/* Applies `what` to the work tree, or makes the branch, and saves that in the record. The error has
 * the code ERROR_REFUSED if the gate did not pass the result; ERROR_CONFLICT if it clashes with the
 * user's files and nothing was changed; and ERROR_INCOMPLETE if it was applied with conflicts, or
 * without some of the run's own content. */
bool delivery_make(const Deliverable *what, const DeliveryOptions *options,
                   const Observer *observer, Delivered *delivered, GError **error);

/* Calls delivery_make() for the run's main change. */
bool delivery_apply(const char *state, Record *record, const DeliveryOptions *options,
                    const Observer *observer, GError **error);

/* Writes the result's patch to `out_fd`, whatever the verdict; nothing if the run changed nothing.
 * `paths` limits the patch to the paths that the user typed, or is NULL for all. */
bool delivery_diff(const Deliverable *what, DiffFormat format, const char *const *paths, int out_fd,
                   GError **error);
