#include "dashboard/catalog.h"

#include "state/record_file.h"
#include "state/state.h"

enum {
    ENTRIES_MAX = 200000,
    SETTLED_MS = 2000, /* a newer record is not cached: it could change and keep its time */
};

struct Catalog {
    GMutex lock;
    GHashTable *entries; /* by id */
};

typedef struct {
    json_int_t written_ms;
    Filter facts; /* interned */
} Entry;

Catalog *catalog_new(void)
{
    Catalog *catalog = g_new0(Catalog, 1);
    catalog->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return catalog;
}

void catalog_free(Catalog *catalog)
{
    g_hash_table_unref(catalog->entries);
    g_free(catalog);
}

static bool matches(const Filter *filter, const Filter *facts)
{
    return (!filter->kind || g_strcmp0(filter->kind, facts->kind) == 0) &&
           (!filter->status || g_strcmp0(filter->status, facts->status) == 0) &&
           (!filter->repository || g_strcmp0(filter->repository, facts->repository) == 0);
}

static bool rules_out(Catalog *catalog, const char *id, json_int_t written_ms, const Filter *filter)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&catalog->lock);
    const Entry *entry = g_hash_table_lookup(catalog->entries, id);
    return entry && entry->written_ms == written_ms && !matches(filter, &entry->facts);
}

static void remember(Catalog *catalog, const char *id, const Entry *entry)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&catalog->lock);
    if (g_hash_table_size(catalog->entries) >= ENTRIES_MAX)
        g_hash_table_remove_all(catalog->entries);
    g_hash_table_insert(catalog->entries, g_strdup(id), g_memdup2(entry, sizeof *entry));
}

/* Returns run `id` as the API shows it, or NULL if the run does not match `filter`. */
static json_t *present_if_matching(const Local *local, const char *id, const Filter *filter)
{
    json_int_t now_ms = g_get_real_time() / 1000,
               written_ms = local_written_ms(local, id, RUN_RECORD);
    if (rules_out(local->catalog, id, written_ms, filter))
        return NULL;
    g_autoptr(Record) record = record_load(local->state, id, NULL);
    if (!record)
        return NULL;
    g_autoptr(json_t) run = local_present(local, record);
    Entry entry = {written_ms,
                   {g_intern_string(json_get_string(run, "kind")),
                    g_intern_string(json_get_string(run, "status")),
                    g_intern_string(json_get_string(run, "repository"))}};
    if (now_ms - written_ms > SETTLED_MS)
        remember(local->catalog, id, &entry);
    return matches(filter, &entry.facts) ? g_steal_pointer(&run) : NULL;
}

void catalog_search(const Local *local, const Filter *filter, Page *page)
{
    int status = names_find(&run_status_names, filter->status);
    bool is_live = status == STATUS_RUNNING || status == STATUS_IDLE;
    g_auto(GStrv) ids = state_list(local->state, is_live ? "scratch" : "runs");
    for (char **id = ids; *id && !server_is_stopping(&local->server); id++)
        if (page_wants(page, *id))
            json_array_append_new(page->items, present_if_matching(local, *id, filter));
}
