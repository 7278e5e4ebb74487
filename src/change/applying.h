/* One apply to the work tree: its journal, what it notes in the record, and what it tells. */
#pragma once

#include "change/deliverable.h"
#include "model/observer.h"

/* As delivery_make() describes it. `delivered->root` is set. */
bool applying_perform(const Deliverable *what, const OpenChanges *opened,
                      const DeliveryOptions *options, const Observer *observer,
                      Delivered *delivered, GError **error);

/* "postern VERB RUN", with the --ref that names this result. */
char *applying_command(const Deliverable *what, const char *verb);
