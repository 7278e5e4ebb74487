/* An "upstream" is a commit that a run fetched from the origin, its repository's remote. Such
 * commits are other people's work, so they are left out of the run's change set and the gate does
 * not judge them. A run could lie about what it fetched, so this module confirms each commit with
 * the origin. */
#pragma once

#include "model/observer.h"
#include "model/record.h"
#include "state/state.h"
#include "workspace/captured.h"

#include <jansson.h>

/* Returns the origin's branch that run `id` has pushed to or may push to; "" if there is none. */
char *upstreams_own_branch(const char *state, const char *id);

/* `claims` is the `fetched` list of a Captured: the branches and commits that the run seems to have
 * fetched. Adds those that the origin really has to the record's `upstreams`. The others, or all if
 * the origin cannot be read, count as the run's own work, and `observer` is told so. */
void upstreams_confirm(const char *state, const Scratch *scratch, const GArray *claims,
                       const Observer *observer, Record *record);
