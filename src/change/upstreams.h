/* The commits that a run fetched from the origin, and that are therefore not its work. The run's
 * word does not count: each is looked up at the origin. */
#pragma once

#include "model/observer.h"
#include "model/record.h"
#include "state/state.h"
#include "workspace/captured.h"

#include <jansson.h>

/* The branch of the origin that the run has pushed to or may push to; "" if there is none. */
char *upstreams_own_branch(const char *state, const char *id);

/* Adds to the record's "upstreams" those of the `claims`, which are the "fetched" of Captured, that
 * the origin has. If it cannot be read, they count as the run's own, and the user is told. */
void upstreams_confirm(const char *state, const Scratch *scratch, const GArray *claims,
                       const Observer *observer, Record *record);
