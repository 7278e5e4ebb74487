#include "cache/cache.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "cache/installed.h"
#include "cache/warm_list.h"
#include "sandbox/limits/disk_watch.h"
#include "state/record_file.h"
#include "state/state.h"
#include "workspace/pool.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>

enum {
    TRIM_SECONDS = 60 * 60
};

/* The items of the cache. Each is removed whole, and its modification time is its last use. */
static const struct {
    const char *kind;
    const char *pattern;
    uint64_t (*measure)(const char *path); /* NULL to count its files */
} kinds[] = {
    {"layer", CACHE_LAYERS "/*"},
    {"installed", CACHE_INSTALLED "/*", installed_measure},
    {"mirror", CACHE_MIRRORS "/*"},
    {"root", CACHE_ROOTS "/*"},
    {"checkout", "repositories/*/*-[0-9]*/*"},
    {"objects", "repositories/*/views/*/*"},
    {"memo", "policy/*"},
    {"memo", "repositories/*/files/*"},
};

typedef struct {
    const char *kind;
    char *path;
    uint64_t bytes;
    gint64 used_ns;
} Item;

char *cache_path(const char *state, const char *kind, const char *name)
{
    return g_build_filename(state, "cache", kind, name, NULL);
}

static int lock_cache(const char *state, int how, GError **error)
{
    g_autofree char *dir = cache_path(state, NULL, NULL);
    return file_make_dirs(dir, error) ? file_lock(dir, how, error) : -1;
}

int cache_hold(const char *state, GError **error)
{
    return lock_cache(state, LOCK_SH, error);
}

static void item_clear(void *data)
{
    g_free(((Item *)data)->path);
}

static int oldest_first(const void *a, const void *b)
{
    gint64 first = ((const Item *)a)->used_ns, second = ((const Item *)b)->used_ns;
    return (first > second) - (first < second);
}

static GArray *list_items(const char *state, uint64_t *total)
{
    GArray *items = g_array_new(FALSE, FALSE, sizeof(Item));
    g_array_set_clear_func(items, item_clear);
    g_autoptr(GString) top = g_string_new(state);
    text_escape_glob(top);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *pattern = cache_path(top->str, kinds[i].pattern, NULL);
        glob_t found = {0};
        glob(pattern, GLOB_NOSORT, NULL, &found);
        for (size_t k = 0; k < found.gl_pathc; k++) {
            struct stat info = {0};
            lstat(found.gl_pathv[k], &info);
            Item item = {kinds[i].kind, g_strdup(found.gl_pathv[k]),
                         (kinds[i].measure ?: disk_watch_measure)(found.gl_pathv[k]),
                         info.st_mtim.tv_sec * 1000000000L + info.st_mtim.tv_nsec};
            g_array_append_val(items, item);
            *total += item.bytes;
        }
        globfree(&found);
    }
    g_array_sort(items, oldest_first);
    return items;
}

static void add_path(GHashTable *paths, const char *path)
{
    if (path)
        g_hash_table_add(paths, g_strdup(path));
}

/* Returns the set of paths that must stay. Fails if a record cannot be read, since that run could
 * need anything. */
static GHashTable *list_needed(const char *state, GError **error)
{
    g_autoptr(GHashTable) needed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(GStrv) ids = state_list(state, "runs");
    for (char **id = ids; *id; id++) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(Record) record = record_load(state, *id, &cause);
        if (cause && cause->code != ENOENT) {
            error_set(error,
                      "%s\nthe cache cannot be trimmed while that record is unreadable; to delete "
                      "the run: postern rm %s",
                      cause->message, *id);
            return NULL;
        }
        if (!record)
            continue;
        if (record->tip || record->applied_tip || record->unchecked_dir || record->kept->len > 0 ||
            record->publication || !record_has_ended(record))
            add_path(needed, record->repository.store);
        if (!record_has_ended(record) || record->unchecked_dir)
            add_path(needed, record->sync.first_store);
        const char *key = json_get_string(record->rootfs, "key");
        if (key && !record_has_ended(record))
            g_hash_table_add(needed, cache_path(state, CACHE_ROOTS, key));
    }
    g_autoptr(json_t) warm = warm_list_load(state, error);
    for (size_t i = 0; i < json_array_size(warm); i++) {
        const json_t *each = json_array_get(warm, i);
        g_autofree char *layer =
            cache_path(state, CACHE_LAYERS, json_get_string(each, "layer") ?: "none");
        add_path(needed, json_get_string(each, "path"));
        add_path(needed, layer);
    }
    return warm ? g_steal_pointer(&needed) : NULL;
}

static bool is_unwanted(const Item *item, uint64_t total, uint64_t bytes_max)
{
    return total > bytes_max ||
           time(NULL) - item->used_ns / 1000000000L > CACHE_UNUSED_DAYS * 24L * 60 * 60;
}

/* Moves the unwanted items into `bin`, for the caller to delete. A rename is atomic, so no run ever
 * sees an item half removed. */
static bool move_to_bin(const char *state, const GArray *items, uint64_t bytes_max, uint64_t *total,
                        const Scratch *bin, json_t *removed, GError **error)
{
    g_autoptr(GHashTable) needed = list_needed(state, error);
    for (guint i = 0; needed && i < items->len; i++) {
        const Item *item = &g_array_index(items, Item, i);
        g_autofree char *target = g_strdup_printf("%s/%u", bin->path, i);
        if (!is_unwanted(item, *total, bytes_max) || g_hash_table_contains(needed, item->path) ||
            pool_is_claimed(item->path) || rename(item->path, target) < 0)
            continue;
        *total -= item->bytes;
        json_array_append_new(removed,
                              json_pack("{s:s, s:o, s:I}", "kind", item->kind, "path",
                                        json_text(item->path), "bytes", (json_int_t)item->bytes));
    }
    return needed != NULL;
}

json_t *cache_trim(const char *state, uint64_t bytes_max, bool waits, GError **error)
{
    uint64_t before = 0;
    g_autoptr(GArray) items = list_items(state, &before);
    g_autoptr(json_t) removed = json_array();
    uint64_t after = before;
    if (items->len > 0 && is_unwanted(&g_array_index(items, Item, 0), before, bytes_max)) {
        g_autoptr(Scratch) bin = scratch_create(state, error);
        AUTO_CLOSE int lock =
            bin ? lock_cache(state, waits ? LOCK_EX : LOCK_EX | LOCK_NB, error) : -1;
        bool done = lock >= 0 && move_to_bin(state, items, bytes_max, &after, bin, removed, error);
        close_fd(&lock);
        if (!bin || !tree_remove(AT_FDCWD, bin->path, done ? error : NULL) || !done)
            return NULL;
    }
    return json_pack("{s:I, s:I, s:O}", "before", (json_int_t)before, "after", (json_int_t)after,
                     "removed", removed);
}

static void stamp(const char *state, time_t when)
{
    g_autofree char *path = cache_path(state, "trimmed", NULL);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    futimens(fd, (struct timespec[]){{when}, {when}});
}

void cache_note_growth(const char *state)
{
    stamp(state, 0);
}

void cache_trim_if_due(const char *state, const Config *config, const Observer *observer)
{
    g_autofree char *path = cache_path(state, "trimmed", NULL);
    struct stat info;
    if (stat(path, &info) == 0 && labs(time(NULL) - info.st_mtime) < TRIM_SECONDS)
        return;
    stamp(state, time(NULL));
    g_autoptr(GError) error = NULL;
    observer_busy(observer, "trimming the cache");
    json_decref(cache_trim(state, config_number(config, KEY_CACHE_SIZE) ?: CACHE_DEFAULT_BYTES,
                           false, &error));
    observer_busy(observer, NULL);
    if (error && error->code == ERROR_BUSY)
        cache_note_growth(state);
    else if (error)
        observer_say(observer, NOTICE_INFO, "%s", error->message);
}
