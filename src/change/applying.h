/* Carries out one `postern apply` for delivery.c, which has checked the gate's verdict. The merge
 * itself is in work_tree/apply.h. This module does what surrounds it: it locks the work tree, sets
 * up the journal that `postern undo` needs, notes the result in the run's record, and tells the
 * user what is left to do. */
#pragma once

#include "change/deliverable.h"
#include "model/observer.h"

/* Applies `opened`, the change set of `what`, to the work tree at `delivered->root`, and fills in
 * the rest of `delivered`. The error codes are those of delivery_make(). */
bool applying_perform(const Deliverable *what, const OpenChanges *opened,
                      const DeliveryOptions *options, const Observer *observer,
                      Delivered *delivered, GError **error);

/* Returns the command line "postern VERB RUN" for use in a message, with --ref NAME added if `what`
 * is not the run's main change. */
char *applying_command(const Deliverable *what, const char *verb);
