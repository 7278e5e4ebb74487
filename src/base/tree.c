#include "base/tree.h"

#include "base/fd.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Deeper directories are moved up to the top, so that descriptors and stack stay bounded. */
enum {
    REMOVE_DEPTH_MAX = 32,
    HELD_MAX = 32,
    HELD_PER_THREAD = 2,
};

typedef struct {
    int top_fd;
    bool moved_up;
    int held[HELD_MAX];
    int held_count;
    int released; /* atomic */
} Removal;

DIR *tree_open(int dir_fd, const char *name)
{
    int fd = openat(dir_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *dir = fd < 0 ? NULL : fdopendir(fd);
    if (!dir)
        close_fd(&fd);
    return dir;
}

struct dirent *tree_next(DIR *dir)
{
    struct dirent *entry;
    do
        entry = readdir(dir);
    while (entry && (g_str_equal(entry->d_name, ".") || g_str_equal(entry->d_name, "..")));
    return entry;
}

/* A removed directory gives up its block when the last descriptor for it is closed. Where that
 * waits for the disk, as on ext4 with `discard` and no journal, the waits can then overlap. */
static void hold(Removal *removal, int dir_fd, const char *name)
{
    int fd =
        removal->held_count < HELD_MAX ? openat(dir_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC) : -1;
    if (fd >= 0)
        removal->held[removal->held_count++] = fd;
}

static void *release_some(void *data)
{
    Removal *removal = data;
    for (int i; (i = g_atomic_int_add(&removal->released, 1)) < removal->held_count;)
        close(removal->held[i]);
    return NULL;
}

static void release(Removal *removal)
{
    GThread *threads[HELD_MAX / HELD_PER_THREAD] = {0};
    int count = removal->held_count / HELD_PER_THREAD;
    for (int i = 1; i < count; i++)
        threads[i] = g_thread_try_new("remove", release_some, removal, NULL);
    release_some(removal);
    for (int i = 1; i < count; i++)
        if (threads[i])
            g_thread_join(threads[i]);
}

static bool remove_entry(Removal *removal, int dir_fd, const char *name, int depth)
{
    if (unlinkat(dir_fd, name, 0) == 0 || errno == ENOENT)
        return true;
    if (errno != EISDIR)
        return false;
    hold(removal, dir_fd, name);
    if (unlinkat(dir_fd, name, AT_REMOVEDIR) == 0)
        return true;
    if (fchmodat(dir_fd, name, 0700, 0) < 0)
        return false;

    if (depth == REMOVE_DEPTH_MAX) {
        g_autofree char *new_name = g_uuid_string_random();
        removal->moved_up = true;
        return renameat(dir_fd, name, removal->top_fd, new_name) == 0;
    }

    g_autoptr(DIR) dir = tree_open(dir_fd, name);
    if (!dir)
        return false;
    if (depth == 0)
        removal->top_fd = dirfd(dir);
    do {
        if (depth == 0)
            removal->moved_up = false;
        rewinddir(dir);
        for (struct dirent *entry; (entry = tree_next(dir));)
            if (!remove_entry(removal, dirfd(dir), entry->d_name, depth + 1))
                return false;
    } while (depth == 0 && removal->moved_up);
    return unlinkat(dir_fd, name, AT_REMOVEDIR) == 0;
}

bool tree_remove(int dir_fd, const char *name, GError **error)
{
    Removal removal = {.top_fd = -1};
    bool removed =
        remove_entry(&removal, dir_fd, name, 0) || fail_errno(error, "cannot remove %s", name);
    release(&removal);
    return removed;
}

bool path_is_within(const char *path, const char *top)
{
    size_t len = strlen(top);
    return g_str_has_prefix(path, top) &&
           (g_str_equal(top, "/") || path[len] == '\0' || path[len] == '/');
}
