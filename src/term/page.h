/* Prints the lines of summary/lines.h in a terminal: a column of labels, and the text beside it. */
#pragma once

#include "summary/summary.h"

#include <stdio.h>

/* The column at which the text of a run's summary starts. */
enum {
    PAGE_INDENT = 11
};

/* Prints the lines from the `first` on, with their text `indent` columns in. */
void page_print(FILE *stream, const Lines *lines, guint first, int indent);

/* Prints the record as JSON, on stdout. */
void page_print_record(const Record *record);

/* Prints the summary of a run whose state directory is `state`. */
void page_print_run(FILE *stream, const char *state, const Record *record, bool is_full);
