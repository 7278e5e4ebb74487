#include "capture/sizes.h"

#include "workspace/capture.h"
#include "workspace/git/work_tree.h"

typedef struct {
    const char *path;
    guint64 bytes;
} Sized;

/* An array of guint64, with 0 for an entry that names no object. */
static GArray *measure(const Git *git, const GArray *versions, GError **error)
{
    g_autoptr(GString) ids = g_string_new("");
    for (guint i = 0; i < versions->len; i++) {
        const Entry *entry = &g_array_index(versions, FileVersion, i).entry;
        g_string_append_printf(ids, "%s\n", entry->mode ? entry->id : "nothing");
    }
    g_autoptr(GString) lines = git_run(git, GIT_ARGS("cat-file", "--batch-check=%(objectsize)"),
                                       span_of_string(ids), NULL, error);
    if (!lines)
        return NULL;
    GArray *sizes = g_array_new(FALSE, TRUE, sizeof(guint64));
    for (Span rest = span_of_string(lines), line; span_take(&rest, '\n', &line);) {
        guint64 bytes =
            memchr(line.data, ' ', line.len) ? 0 : g_ascii_strtoull(line.data, NULL, 10);
        g_array_append_val(sizes, bytes);
    }
    return g_array_set_size(sizes, versions->len);
}

static int compare_sizes(const void *a, const void *b)
{
    const Sized *left = a, *right = b;
    return (left->bytes > right->bytes) - (left->bytes < right->bytes);
}

bool sizes_find_on_disk(const Git *git, int tree_fd, const IndexFile *checkout_index,
                        Entries *paths, Entries *large, GError **error)
{
    g_autoptr(GArray) given = g_array_new(FALSE, FALSE, sizeof(FileVersion));
    ENTRIES_FOREACH (node, paths) {
        const IndexItem *item = index_file_find(checkout_index, g_tree_node_key(node));
        FileVersion version = {g_tree_node_key(node),
                               item ? index_file_entry(checkout_index, item) : (Entry){0}};
        g_array_append_val(given, version);
    }
    g_autoptr(GArray) given_sizes = measure(git, given, error);
    if (!given_sizes)
        return false;
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(Sized));
    for (guint i = 0; i < given->len; i++) {
        struct stat status;
        const char *path = g_array_index(given, FileVersion, i).path;
        if (!work_tree_stat(tree_fd, path, &status, error))
            return false;
        Sized file = {path, (guint64)status.st_size};
        if (S_ISREG(status.st_mode) && file.bytes != g_array_index(given_sizes, guint64, i))
            g_array_append_val(files, file);
    }
    g_array_sort(files, compare_sizes);
    guint64 total = 0;
    for (guint i = 0; i < files->len; i++) {
        const Sized *file = &g_array_index(files, Sized, i);
        if (file->bytes > CAPTURE_FILE_BYTES_MAX || (total += file->bytes) > CAPTURE_BYTES_MAX)
            entries_set(large, file->path, &(Entry){0});
    }
    return true;
}

bool sizes_find_in_commits(const Git *git, const GArray *versions, Entries *large, GError **error)
{
    if (versions->len == 0)
        return true;
    g_autoptr(GArray) sizes = measure(git, versions, error);
    for (guint i = 0; sizes && i < sizes->len; i++)
        if (g_array_index(sizes, guint64, i) > CAPTURE_FILE_BYTES_MAX)
            entries_set(large, g_array_index(versions, FileVersion, i).path, &(Entry){0});
    return sizes != NULL;
}
