#include "dashboard/page.h"

bool page_begin(Page *page, Call *call, GError **error)
{
    guint64 limit = 0;
    if (!call_read_limit(call, &limit, error))
        return false;
    *page = (Page){call_query(call, "after") ?: "~", limit, db_keep(call->db, json_array())};
    return true;
}

/* One more than the limit shows that there is a next page. */
bool page_wants(const Page *page, const char *id)
{
    return json_array_size(page->items) <= page->limit && strcmp(id, page->after) < 0;
}

json_t *page_finish(const Page *page)
{
    bool has_more = json_array_remove(page->items, page->limit) == 0;
    const json_t *last = has_more ? json_array_get(page->items, page->limit - 1) : NULL;
    return json_pack("{s:O, s:s*}", "items", page->items, "next", json_get_string(last, "id"));
}

static int greatest_first(const void *a, const void *b)
{
    return strcmp(json_get_string(*(json_t *const *)b, "id"),
                  json_get_string(*(json_t *const *)a, "id"));
}

json_t *page_of(Call *call, const json_t *items, GError **error)
{
    Page page;
    if (!page_begin(&page, call, error))
        return NULL;
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(items); i++)
        g_ptr_array_add(sorted, json_array_get(items, i));
    g_ptr_array_sort(sorted, greatest_first);
    for (guint i = 0; i < sorted->len; i++)
        if (page_wants(&page, json_get_string(sorted->pdata[i], "id")))
            json_array_append(page.items, sorted->pdata[i]);
    return page_finish(&page);
}
