/* The lines of a summary that say what a run did on the network. */
#pragma once

#include "model/record.h"
#include "summary/lines.h"

/* The operations that waited for a person, and what was decided. */
void summary_add_approvals(Lines *lines, const Record *record);

/* The agent's model requests and tokens. */
void summary_add_usage(Lines *lines, const Record *record);

/* The hosts that were used, blocked and could not be reached. `is_local` is false for a
 * server's run. */
void summary_add_hosts(Lines *lines, const Record *record, bool is_local);
