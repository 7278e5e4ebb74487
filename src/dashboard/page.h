/* Pagination for the dashboard's lists, which come from files and not from a database. The
 * replies are those of the server's lists: {"items", "next"}, with the greatest id first.
 *
 * Call page_begin(). Then go through the ids from the greatest down, and append to `items` each
 * item that page_wants(). End with page_finish(). */
#pragma once

#include "server/http/call.h"

typedef struct {
    const char *after; /* only ids below this one belong on the page */
    size_t limit;      /* the most items on the page */
    json_t *items;     /* an array, which is freed when the request ends */
} Page;

/* Starts an empty page from the request's parameters "limit" and "after". Fails for a bad limit. */
bool page_begin(Page *page, Call *call, GError **error);

/* Whether the item with this id should be appended to `page->items`. */
bool page_wants(const Page *page, const char *id);

/* Returns the body of the reply. It has "next", the value of "after" for the next page, only if
 * there are more items. */
json_t *page_finish(const Page *page);

/* Returns the body of the reply for a list that is already in memory. `items` is an array of
 * objects that each have an "id", in any order. */
json_t *page_of(Call *call, const json_t *items, GError **error);
