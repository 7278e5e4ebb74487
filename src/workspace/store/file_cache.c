/* The cache's file is a list of fields, each ended by a NUL: the name of the boot and the path of
 * the view, and then a path, a stamp, a mode and an id for each file. */
#include "workspace/store/file_cache.h"

#include "base/fd.h"
#include "base/file.h"
#include "workspace/store/file_stamp.h"

#include <fcntl.h>

#define CACHE_FILE "stamps"

typedef struct {
    const char *stamp; /* empty if the file must be read again */
    Entry entry;
} Remembered;

struct FileCache {
    char *dir;
    Stamper *stamper;
    Entries *known;
    Entries *now;       /* the result, as far as it is known */
    Entries *unread;    /* the part of `known` that is not in `now` */
    GHashTable *stamps; /* by path, for the files that can be remembered */

    /* From the cache's file. The others point into `bytes`. */
    GString *bytes;
    const char *last_view;
    GHashTable *last; /* path to Remembered */
};

static void load(FileCache *cache)
{
    g_autofree char *path = g_build_filename(cache->dir, CACHE_FILE, NULL);
    g_autofree char *this_boot = store_boot_name();
    cache->bytes = file_read(AT_FDCWD, path, GIT_OUTPUT_MAX, NULL);
    Span rest = cache->bytes ? span_of_string(cache->bytes) : span_of(""), boot, view;
    if (!span_take(&rest, '\0', &boot) || !span_is(boot, this_boot) ||
        !span_take(&rest, '\0', &view))
        return;
    cache->last_view = view.data;
    store_touch(cache->dir);
    for (Span name, stamp, mode, id;
         span_take(&rest, '\0', &name) && span_take(&rest, '\0', &stamp) &&
         span_take(&rest, '\0', &mode) && span_take(&rest, '\0', &id) && git_is_object_id(id);) {
        Remembered file = {stamp.data, entry_parse(mode.data, id.data)};
        g_hash_table_insert(cache->last, (char *)name.data, g_memdup2(&file, sizeof file));
    }
}

static bool examine(FileCache *cache, const char *path, const Entry *known, GError **error)
{
    struct stat status;
    char *stamp = NULL;
    if (!stamper_stamp(cache->stamper, path, known, &status, &stamp, error))
        return false;
    const Remembered *last = g_hash_table_lookup(cache->last, path);
    if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
        entries_set(cache->now, path, &(Entry){0});
    else if (stamp && last && g_str_equal(stamp, last->stamp))
        entries_set(cache->now, path, &last->entry);
    else
        entries_set(cache->unread, path, known);
    if (stamp)
        g_hash_table_insert(cache->stamps, g_strdup(path), stamp);
    return true;
}

FileCache *file_cache_open(const Store *store, FileReading reading, Entries *known, GError **error)
{
    g_autofree char *work_tree = store_hash(store->repository->root);
    g_autoptr(FileCache) cache = g_new(FileCache, 1);
    *cache = (FileCache){
        .dir = g_strdup_printf("%s/files/%.16s.%s", store->dir, work_tree,
                               reading == FILES_CONVERTED ? "converted" : "verbatim"),
        .known = g_tree_ref(known),
        .now = entries_new(),
        .unread = entries_new(),
        .stamps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .last = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
    };
    if (g_tree_nnodes(known) == 0)
        return g_steal_pointer(&cache);
    if (!(cache->stamper = stamper_new(store->repository, reading == FILES_CONVERTED, error)))
        return NULL;
    load(cache);
    ENTRIES_FOREACH (node, known)
        if (!examine(cache, g_tree_node_key(node), g_tree_node_value(node), error))
            return NULL;
    return g_steal_pointer(&cache);
}

bool file_cache_is_complete(const FileCache *cache)
{
    return g_tree_nnodes(cache->unread) == 0;
}

Entries *file_cache_entries(const FileCache *cache)
{
    return cache->now;
}

static char *loose_path(const char *objects_dir, const char *id)
{
    return g_strdup_printf("%s/%.2s/%s", objects_dir, id, id + 2);
}

/* False with errno if no link was made. */
static bool link_blob(const FileCache *cache, const char *objects_dir, const char *id)
{
    g_autofree char *old = loose_path(cache->last_view, id), *new = loose_path(objects_dir, id);
    g_autofree char *dir = g_path_get_dirname(new);
    mkdir(dir, 0755);
    return link(old, new) == 0;
}

/* Links the blobs of the unchanged files. Git wrote no loose object for a blob that was in a pack,
 * so it is asked about those that cannot be linked. A file whose blob is gone is read again. */
static bool link_unchanged(FileCache *cache, const Git *plain, const char *objects_dir,
                           GError **error)
{
    g_autoptr(GString) ids = g_string_new("");
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    ENTRIES_FOREACH (node, cache->now) {
        const Entry *entry = g_tree_node_value(node);
        if (entry->mode && !link_blob(cache, objects_dir, entry->id) && errno != EEXIST) {
            g_string_append_printf(ids, "%s\n", entry->id);
            g_ptr_array_add(paths, g_tree_node_key(node));
        }
    }
    if (paths->len == 0)
        return true;
    g_autoptr(GString) types = git_run(plain, GIT_ARGS("cat-file", "--batch-check=%(objecttype)"),
                                       span_of_string(ids), NULL, error);
    Span rest = types ? span_of_string(types) : span_of(""), type;
    for (guint i = 0; types && i < paths->len; i++)
        if (!span_take(&rest, '\n', &type) || !span_is(type, "blob"))
            entries_set(cache->unread, paths->pdata[i], entries_get(cache->known, paths->pdata[i]));
    return types != NULL;
}

/* A file that was only touched gives its old blob again, and git stores no blob that it finds.
 * Returns the ids that were linked on that chance. */
static GHashTable *link_former(const FileCache *cache, const char *objects_dir)
{
    GHashTable *linked = g_hash_table_new(g_str_hash, g_str_equal);
    ENTRIES_FOREACH (node, cache->unread) {
        Remembered *last = g_hash_table_lookup(cache->last, g_tree_node_key(node));
        if (last && link_blob(cache, objects_dir, last->entry.id))
            g_hash_table_add(linked, last->entry.id);
    }
    return linked;
}

/* A run must not see what a file held at an earlier time. */
static bool unlink_unused(const FileCache *cache, GHashTable *linked, const char *objects_dir,
                          GError **error)
{
    ENTRIES_FOREACH (node, cache->now)
        g_hash_table_remove(linked, ((const Entry *)g_tree_node_value(node))->id);
    g_autofree char **ids = (char **)g_hash_table_get_keys_as_array(linked, NULL);
    for (char **id = ids; *id; id++) {
        g_autofree char *path = loose_path(objects_dir, *id);
        if (unlink(path) < 0)
            return fail_errno(error, "cannot remove %s", path);
    }
    return true;
}

bool file_cache_fill(FileCache *cache, const WorkTree *tree, const Git *plain,
                     const char *objects_dir, GError **error)
{
    if (!link_unchanged(cache, plain, objects_dir, error))
        return false;
    if (file_cache_is_complete(cache))
        return true;
    if (!stamper_drop_unsafe(cache->stamper, tree->git, cache->unread, cache->stamps, error))
        return false;
    g_autoptr(GHashTable) linked = link_former(cache, objects_dir);
    g_autoptr(Entries) read = work_tree_read(tree, cache->unread, error);
    if (!read)
        return false;
    entries_add_all(cache->now, read);
    return unlink_unused(cache, linked, objects_dir, error);
}

void file_cache_save(const FileCache *cache, const char *view)
{
    if (g_tree_nnodes(cache->known) == 0)
        return;
    g_autofree char *boot = store_boot_name();
    g_autoptr(GString) bytes = g_string_new("");
    g_string_append_printf(bytes, "%s%c%s%c", boot, '\0', view, '\0');
    ENTRIES_FOREACH (node, cache->now) {
        const char *path = g_tree_node_key(node), *stamp = g_hash_table_lookup(cache->stamps, path);
        const Entry *entry = g_tree_node_value(node);
        if (entry->mode)
            g_string_append_printf(bytes, "%s%c%s%c%o%c%s%c", path, '\0', stamp ?: "", '\0',
                                   entry->mode, '\0', entry->id, '\0');
    }
    g_autofree char *path = g_build_filename(cache->dir, CACHE_FILE, NULL);
    /* Removed first, because ext4 sends a file to the disk when it is renamed over another. */
    unlink(path);
    if (file_make_dirs(cache->dir, NULL))
        file_replace(path, span_of_string(bytes), false, NULL);
}

void file_cache_free(FileCache *cache)
{
    g_free(cache->dir);
    g_clear_pointer(&cache->stamper, stamper_free);
    g_tree_unref(cache->known);
    g_tree_unref(cache->now);
    g_tree_unref(cache->unread);
    g_hash_table_unref(cache->stamps);
    g_hash_table_unref(cache->last);
    if (cache->bytes)
        g_string_free(cache->bytes, TRUE);
    g_free(cache);
}
