/* What `postern sync` and --live have to say: which edits have not crossed between the user's work
 * tree and the run's, and why. */
#pragma once

#include "model/record.h"
#include "summary/lines.h"

/* Returns a sentence for each reason that edits wait for, with the first few paths and the next
 * step. Edits that wait only for a file to be closed are left out unless `is_full`. */
char **summary_describe_waiting(const Record *record, bool is_full);

/* Returns a sentence about the files that a live change lacks, or NULL if there are none. */
char *summary_describe_being_written(const Record *record);

void summary_add_sync(Lines *lines, const Record *record);
