/* The lines of a summary that say where a run's work is, beside its change. */
#pragma once

#include "term/page.h"

/* Whether the run left something that even --quiet must mention: work, and no mere by-product. */
bool results_matter(const json_t *record);

/* Where the change was taken from, and what is left out of it as someone else's. */
void results_print_origin(const Page *page);

/* What is kept, with the command that gets it, and what is not. */
void results_print_rest(const Page *page);
