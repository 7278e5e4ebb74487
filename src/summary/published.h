/* The lines of a summary that say what a run wrote to its remote and its forge. */
#pragma once

#include "summary/lines.h"

/* `ledger` is a record's `publication`, and may be NULL. Of its pushes and of its other writes, the
 * newest are shown. */
void summary_add_publication(Lines *lines, const json_t *ledger);
