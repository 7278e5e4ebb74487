/* The last lines of a summary: the commands that make sense for a run as it is now. */
#pragma once

#include "model/record_facts.h"
#include "summary/lines.h"

/* `server` is the URL of the server that has the run, or NULL for a run of this machine. */
void summary_add_next_steps(Lines *lines, const Record *record, const char *server);
