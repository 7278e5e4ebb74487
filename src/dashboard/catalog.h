/* Finds the local runs that match a filter, for the dashboard's lists. A Catalog caches each
 * run's kind, status and repository, so that a search reads only the records that match or have
 * changed. Several POSIX threads may use one Catalog at once. */
#pragma once

#include "dashboard/local.h"
#include "dashboard/page.h"

typedef struct Catalog Catalog;

/* The values that a run must have, spelt as in the API. A NULL field matches every run. */
typedef struct {
    const char *kind;
    const char *status;
    const char *repository;
} Filter;

Catalog *catalog_new(void);
void catalog_free(Catalog *catalog);

/* Searches the Catalog in `local`, the state of `postern ui`. Adds the runs that match `filter` to
 * `page`, one page of a list's results, newest first. A record that cannot be read is skipped. */
void catalog_search(const Local *local, const Filter *filter, Page *page);
