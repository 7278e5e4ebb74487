/* Lays out a run's summary, or any other Lines (summary/lines.h), for a terminal: a column of
 * labels, with each line's text beside its label. The text may quote a run, so it is escaped as
 * in print.h. */
#pragma once

#include "summary/summary.h"

#include <stdio.h>

/* The column at which the text of a run's summary starts. */
enum {
    LAYOUT_INDENT = 11
};

/* Prints `lines` from the index `first` on. Their text starts at column `indent`, after the
 * label. */
void layout_print(FILE *stream, const Lines *lines, guint first, int indent);

/* Prints the record as JSON, on stdout. */
void layout_print_record(const Record *record);

/* Prints the summary of the run in `record`. `state` is the state directory. `is_full` selects
 * the long form of `postern show`, and not the short one that ends a run. */
void layout_print_run(FILE *stream, const char *state, const Record *record, bool is_full);
