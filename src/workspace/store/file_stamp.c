#include "workspace/store/file_stamp.h"

#include "base/fd.h"
#include "workspace/git/bare.h"
#include "workspace/store/store_dir.h"

#include <fcntl.h>
#include <stdint.h>
#include <time.h>

enum {
    ATTRIBUTES_BYTES_MAX = 100 << 20, /* git passes over a larger file */
    /* It is quicker to wait for the clock's next tick than to read this much a second time. */
    WORTH_A_WAIT_BYTES = 1 << 20,
    TICK_WAIT_US = 1000,
    TICK_TRIES_MAX = 20,
};

struct Stamper {
    int root_fd;
    char *settings;    /* a hash; NULL if git converts nothing */
    GHashTable *dirs;  /* to the hash of the settings and of the attributes that apply there */
    bool has_programs; /* whether a filter other than Git LFS is set up */
};

static bool has_programs(const Repository *repository)
{
    for (Span rest = span_of_string(repository->conversion), line; span_take(&rest, '\n', &line);)
        if (span_starts_with(line, "filter.") && !span_starts_with(line, "filter.lfs."))
            return true;
    return false;
}

Stamper *stamper_new(const Repository *repository, bool converts, GError **error)
{
    g_autoptr(Stamper) stamper = g_new0(Stamper, 1);
    stamper->dirs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    stamper->root_fd = open(repository->root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (stamper->root_fd < 0) {
        error_set_errno(error, "cannot open %s", repository->root);
        return NULL;
    }
    if (!converts)
        return g_steal_pointer(&stamper);
    g_autofree char *own = repository_attributes(repository, NULL), *system = NULL;
    bare_read("/etc", "gitattributes", &system, NULL);
    /* Attributes that come from a commit could change unseen, so no such stamp matches another. */
    bool is_unseen = repository_setting(repository, "attr.tree") || g_getenv("GIT_ATTR_SOURCE");
    g_autofree char *salt = is_unseen || !own ? g_uuid_string_random() : g_strdup("");
    g_autofree char *all =
        g_strjoin("\n", salt, repository->conversion->str, own ?: "", system ?: "", NULL);
    stamper->settings = store_hash(all);
    stamper->has_programs = has_programs(repository);
    return g_steal_pointer(&stamper);
}

void stamper_free(Stamper *stamper)
{
    close_fd(&stamper->root_fd);
    g_free(stamper->settings);
    g_hash_table_unref(stamper->dirs);
    g_free(stamper);
}

/* The hash of what decides how the files beside `path` are converted. */
static const char *hash_rules(Stamper *stamper, const char *path)
{
    g_autofree char *dir = g_path_get_dirname(path);
    char *hash = g_hash_table_lookup(stamper->dirs, dir);
    if (hash)
        return hash;
    const char *above = g_str_equal(dir, ".") ? stamper->settings : hash_rules(stamper, dir);
    g_autofree char *name = g_build_filename(dir, ".gitattributes", NULL);
    AUTO_CLOSE int fd = open_beneath(stamper->root_fd, name, O_RDONLY | O_NONBLOCK, NULL);
    g_autoptr(GString) rules = fd < 0 ? NULL : fd_read_all(fd, ATTRIBUTES_BYTES_MAX, NULL);
    hash = rules ? g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)above,
                                             strlen(above), rules->str, (gssize)rules->len)
                 : g_strdup(above);
    g_hash_table_insert(stamper->dirs, g_steal_pointer(&dir), hash);
    return hash;
}

/* Whether a change from now on would give the file another ctime. A time with no fraction may be
 * from a file system that keeps whole seconds. */
static bool is_settled(const struct stat *status)
{
    struct timespec now, changed = status->st_ctim;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return changed.tv_sec != now.tv_sec ? changed.tv_sec < now.tv_sec
                                        : changed.tv_nsec > 0 && changed.tv_nsec < now.tv_nsec;
}

bool stamper_stamp(Stamper *stamper, const char *path, const Entry *in_head, struct stat *status,
                   char **stamp, GError **error)
{
    *stamp = NULL;
    if (!work_tree_stat(stamper->root_fd, path, status, error))
        return false;
    int tries = status->st_size < WORTH_A_WAIT_BYTES ? 0 : TICK_TRIES_MAX;
    for (; !is_settled(status); g_usleep(TICK_WAIT_US))
        if (tries-- == 0)
            return true;
    *stamp =
        g_strdup_printf("%jx %jx %o %jd %jd.%ld %jd.%ld %o %s %.32s", (uintmax_t)status->st_dev,
                        (uintmax_t)status->st_ino, status->st_mode, (intmax_t)status->st_size,
                        (intmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec,
                        (intmax_t)status->st_ctim.tv_sec, status->st_ctim.tv_nsec, in_head->mode,
                        in_head->id, stamper->settings ? hash_rules(stamper, path) : "");
    return true;
}

/* A write through mmap() moves a file's times only if the page was clean. Starting to write the
 * pages back makes them so. */
static bool watch_for_changes(int root_fd, const char *path)
{
    AUTO_CLOSE int fd = open_beneath(root_fd, path, O_RDONLY | O_NONBLOCK, NULL);
    if (fd < 0)
        return errno == ELOOP && work_tree_keeps_ctime(root_fd); /* a symlink has no pages */
    return work_tree_keeps_ctime(fd) &&
           sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE) == 0;
}

bool stamper_drop_unsafe(const Stamper *stamper, const Git *git, Entries *paths, GHashTable *stamps,
                         GError **error)
{
    g_autoptr(GString) list = g_string_new("");
    ENTRIES_FOREACH (node, paths) {
        const char *path = g_tree_node_key(node);
        if (g_hash_table_contains(stamps, path) && watch_for_changes(stamper->root_fd, path))
            g_string_append_len(list, path, (gssize)strlen(path) + 1);
        else
            g_hash_table_remove(stamps, path);
    }
    if (!stamper->has_programs || list->len == 0)
        return true;
    /* What a filter's program does can change with no sign in git's settings. */
    g_autoptr(GString) filters = git_run(git, GIT_ARGS("check-attr", "-z", "--stdin", "filter"),
                                         span_of_string(list), NULL, error);
    Span rest = filters ? span_of_string(filters) : span_of(""), path, name, value;
    while (span_take(&rest, '\0', &path) && span_take(&rest, '\0', &name) &&
           span_take(&rest, '\0', &value))
        if (!span_is(value, "unspecified") && !span_is(value, "unset") && !span_is(value, "lfs"))
            g_hash_table_remove(stamps, path.data);
    return filters != NULL;
}
