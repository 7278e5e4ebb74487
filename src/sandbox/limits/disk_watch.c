/* Free space is cheap to read, but others use the filesystem too; a walk is exact, but slow. So the
 * loss of free space says when a walk is due. If the walk cannot finish, because the run made a
 * tree unreadable, deep or vast, that loss is taken as the run's own. */
#include "sandbox/limits/disk_watch.h"

#include "base/file.h"
#include "base/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>

enum {
    DEPTH_MAX = 128,
    WALK_MAX_US = 2000000,
    REST_US = 2000000,
    REST_PER_WALK = 250, /* so that an idle run in a large tree takes 0.4% of a core for this */
    NS_PER_SECOND = 1000000000,
};

struct DiskWatch {
    char **dirs;
    uint64_t limit_bytes;
    struct timespec began;
    uint64_t free_at_start;
    uint64_t free_at_walk;
    uint64_t used_at_walk;
    gint64 next_walk_us;
};

typedef struct {
    struct timespec since;
    gint64 deadline_us;
    uint64_t bytes;
    bool partial;
    GHashTable *linked; /* the inodes with several links that were counted; or NULL */
} Walk;

static bool free_space(const char *dir, uint64_t *bytes)
{
    struct statvfs info;
    if (statvfs(dir, &info) < 0)
        return false;
    *bytes = (uint64_t)info.f_bavail * info.f_frsize;
    return true;
}

DiskWatch *disk_watch_new(const char *const *dirs, uint64_t limit_bytes, GError **error)
{
    uint64_t free_bytes = 0;
    if (!free_space(dirs[0], &free_bytes)) {
        error_set_errno(error, "cannot watch the disk at %s", dirs[0]);
        return NULL;
    }
    DiskWatch *watch = g_new(DiskWatch, 1);
    *watch = (DiskWatch){.dirs = g_strdupv((char **)dirs),
                         .limit_bytes = limit_bytes,
                         .free_at_start = free_bytes,
                         .free_at_walk = free_bytes,
                         .next_walk_us = g_get_monotonic_time() + REST_US};
    /* The clock that stamps files. */
    clock_gettime(CLOCK_REALTIME_COARSE, &watch->began);
    return watch;
}

int64_t disk_watch_since_ns(const DiskWatch *watch)
{
    return (int64_t)watch->began.tv_sec * NS_PER_SECOND + watch->began.tv_nsec;
}

void disk_watch_backdate(DiskWatch *watch, int64_t since_ns)
{
    watch->began = (struct timespec){since_ns / NS_PER_SECOND, since_ns % NS_PER_SECOND};
    watch->next_walk_us = 0;
}

void disk_watch_free(DiskWatch *watch)
{
    if (watch)
        g_strfreev(watch->dirs);
    g_free(watch);
}

/* A run's file counts once and in full, even if Postern has linked it elsewhere to keep it. */
static uint64_t share_of(const Walk *walk, const struct stat *info)
{
    uint64_t bytes = (uint64_t)info->st_blocks * 512;
    if (S_ISDIR(info->st_mode) || info->st_nlink <= 1)
        return bytes;
    if (!walk->linked)
        return bytes / info->st_nlink;
    return g_hash_table_add(walk->linked, GSIZE_TO_POINTER(info->st_ino)) ? bytes : 0;
}

static void walk_dir(Walk *walk, int parent, const char *name, int depth)
{
    g_autoptr(DIR) dir = tree_open(parent, name);
    if (!dir || depth == DEPTH_MAX) {
        walk->partial |= dir || errno != ENOENT;
        return;
    }
    for (struct dirent *entry; (entry = tree_next(dir));) {
        struct stat info;
        if (g_get_monotonic_time() > walk->deadline_us) {
            walk->partial = true;
            return;
        }
        if (fstatat(dirfd(dir), entry->d_name, &info, AT_SYMLINK_NOFOLLOW) < 0) {
            walk->partial |= errno != ENOENT;
            continue;
        }
        if (!file_time_is_before(info.st_ctim, walk->since))
            walk->bytes += share_of(walk, &info);
        if (S_ISDIR(info.st_mode))
            walk_dir(walk, dirfd(dir), entry->d_name, depth + 1);
    }
}

DiskState disk_watch_check(DiskWatch *watch)
{
    uint64_t free_bytes = 0;
    /* On a disk that was nearly full to begin with, the run may take half of what was left. */
    if (!free_space(watch->dirs[0], &free_bytes) ||
        free_bytes < MIN(DISK_FLOOR_BYTES, watch->free_at_start / 2))
        return DISK_UNDER_FLOOR;

    uint64_t at_most = watch->used_at_walk + watch->free_at_walk;
    at_most -= MIN(at_most, free_bytes);
    gint64 now_us = g_get_monotonic_time();
    if (at_most <= watch->limit_bytes && now_us < watch->next_walk_us)
        return DISK_FINE;

    g_autoptr(GHashTable) linked = g_hash_table_new(NULL, NULL);
    Walk walk = {.since = watch->began, .deadline_us = now_us + WALK_MAX_US, .linked = linked};
    for (char **dir = watch->dirs; *dir; dir++)
        walk_dir(&walk, AT_FDCWD, *dir, 0);
    watch->used_at_walk = walk.partial ? MAX(at_most, walk.bytes) : walk.bytes;
    watch->free_at_walk = free_bytes;
    watch->next_walk_us = now_us + MAX(REST_US, (g_get_monotonic_time() - now_us) * REST_PER_WALK);
    return watch->used_at_walk > watch->limit_bytes ? DISK_OVER_LIMIT : DISK_FINE;
}

uint64_t disk_watch_measure(const char *dir)
{
    Walk walk = {.deadline_us = G_MAXINT64};
    walk_dir(&walk, AT_FDCWD, dir, 0);
    return walk.bytes;
}
