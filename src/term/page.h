/* The layout of a run's summary: a short label, and beside it one or more lines. */
#pragma once

#include "term/print.h"

enum {
    PAGE_INDENT = 11
};

typedef struct {
    FILE *stream;
    const json_t *record;
    const char *id;
    size_t rows_max; /* of one list */
} Page;

/* Begins a line. */
void page_label(const Page *page, const char *name);

/* Prints nothing for empty `words`. */
void page_row(const Page *page, const char *name, Style style, const char *words);

/* Ends a list of which only the first were shown. */
void page_remainder(const Page *page, json_int_t total, size_t shown);

void page_suggest(const Page *page, const char *name, const char *command, const char *purpose);
