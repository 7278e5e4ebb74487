/* Finds the runs that fit a filter. It remembers what each run is filtered by, so that a search
 * reads only the records that fit or have changed. For any thread. */
#pragma once

#include "dashboard/local.h"
#include "dashboard/page.h"

typedef struct Catalog Catalog;

/* NULL is any. */
typedef struct {
    const char *kind;
    const char *status;
    const char *repository;
} Filter;

Catalog *catalog_new(void);
void catalog_free(Catalog *catalog);

/* Fills the page. A record that cannot be read is passed over. */
void catalog_search(const Local *local, const Filter *filter, Page *page);
