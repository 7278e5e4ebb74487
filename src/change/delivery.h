/* What can be done with a finished run's change set. */
#pragma once

#include "base/json.h"
#include "change/commits/diff.h"
#include "change/deliverable.h"
#include "model/observer.h"
#include "state/state.h"

Deliverable delivery_main_change(const char *state, Record *record);

/* Makes `what`, which is the main change, the kept result `ref` instead, and gates that. */
bool delivery_choose_kept(Deliverable *what, const char *ref, const Observer *observer,
                          GError **error);

void deliverable_clear(Deliverable *what);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Deliverable, deliverable_clear)

bool delivery_open(const char *state, Record *record, OpenChanges *opened, GError **error);
void delivery_close(OpenChanges *opened);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpenChanges, delivery_close)

/* The error has the code ERROR_REFUSED. */
bool delivery_check_passed(const Record *record, GError **error);

void delivered_clear(Delivered *delivered);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Delivered, delivered_clear)

/* Applies it to the work tree, or makes the branch, and notes that in the record. The error has the
 * code ERROR_REFUSED if the gate did not pass it, ERROR_CONFLICT if nothing could be changed, and
 * ERROR_INCOMPLETE if it was applied with conflicts, or without some of the run's own content. */
bool delivery_make(const Deliverable *what, const DeliveryOptions *options,
                   const Observer *observer, Delivered *delivered, GError **error);

/* delivery_make() for the main change. */
bool delivery_apply(const char *state, Record *record, const DeliveryOptions *options,
                    const Observer *observer, GError **error);

/* Writes its patch, whatever the verdict; nothing if the run changed nothing. */
bool delivery_diff(const Deliverable *what, DiffFormat format, const char *const *paths, int out_fd,
                   GError **error);
