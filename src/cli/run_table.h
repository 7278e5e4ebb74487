/* The table of runs that `postern ls` prints, and from which `postern resume` lets the user choose.
 * Each function prints one line, or the rest of one. */
#pragma once

#include "model/record.h"

#include <stdio.h>

/* `has_repository` adds a column for the run's repository. */
void run_table_print_head(FILE *stream, bool has_repository);
void run_table_print_row(FILE *stream, const Record *record, bool has_repository);
