/* One page of a list that is in no database. */
#pragma once

#include "server/http/call.h"

typedef struct {
    const char *after;
    size_t limit;
    json_t *items; /* the call owns them */
} Page;

bool page_begin(Page *page, Call *call, GError **error);

/* Whether an item with this id is needed. Offer the greatest id first, and append those that are.
 */
bool page_wants(const Page *page, const char *id);

/* The reply. */
json_t *page_finish(const Page *page);

/* All three, for items in any order. */
json_t *page_of(Call *call, const json_t *items, GError **error);
