#include "capture/busy_files.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/file_lease.h"

enum {
    STILL_US = 20 * 1000, /* how long a file must have been left alone */
    RECENT_US =
        2 * G_USEC_PER_SEC, /* after this, an open file is taken to be at rest, like a log */
};

typedef struct {
    int tree_fd;
    int written_fd;
    Entries *busy;
    GHashTable *first_seen; /* each path that is not busy, to its struct stat */
} Look;

static bool is_open_for_writing(const Look *look, const char *path, const struct stat *status)
{
    AUTO_CLOSE int fd = look->written_fd >= 0 && S_ISREG(status->st_mode) &&
                                file_time_age_us(status->st_ctim) < RECENT_US
                            ? open_beneath(look->written_fd, path, O_RDONLY | O_NONBLOCK, NULL)
                            : -1;
    return fd >= 0 && file_lease_take(fd) == LEASE_BUSY;
}

static bool has_changed(const Look *look, const char *path, const struct stat *before)
{
    struct stat now;
    return !work_tree_stat(look->tree_fd, path, &now, NULL) || now.st_ino != before->st_ino ||
           now.st_size != before->st_size ||
           memcmp(&now.st_ctim, &before->st_ctim, sizeof now.st_ctim) != 0;
}

/* Moves the files that are being written from `files` to the busy ones. */
static void drop_busy(const Look *look, Entries *files, bool counts_open)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, look->first_seen);
    for (void *path, *status; g_hash_table_iter_next(&each, &path, &status);) {
        if (!has_changed(look, path, status) &&
            !(counts_open && is_open_for_writing(look, path, status)))
            continue;
        entries_set(look->busy, path, &(Entry){0});
        g_tree_remove(files, path);
        g_hash_table_iter_remove(&each);
    }
}

Entries *busy_files_read_others(const WorkTree *tree, int tree_fd, int written_fd, Entries *known,
                                Entries *busy, GError **error)
{
    g_autoptr(GHashTable) first_seen =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Look look = {tree_fd, written_fd, busy, first_seen};
    gint64 wait_us = 0;
    ENTRIES_FOREACH (node, known) {
        struct stat status;
        if (!work_tree_stat(tree_fd, g_tree_node_key(node), &status, error))
            return NULL;
        g_hash_table_insert(first_seen, g_strdup(g_tree_node_key(node)),
                            g_memdup2(&status, sizeof status));
        wait_us = MAX(wait_us, STILL_US - file_time_age_us(status.st_ctim));
    }
    g_usleep((gulong)MIN(wait_us, STILL_US));
    drop_busy(&look, known, true);
    Entries *now = work_tree_read(tree, known, error);
    if (now)
        drop_busy(&look, now, false);
    return now;
}
