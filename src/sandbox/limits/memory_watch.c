#include "sandbox/limits/memory_watch.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#define ANONYMOUS "/memfd:"

enum {
    PROC_FILE_MAX = 1 << 20
};

struct MemoryWatch {
    DIR *proc;
    GArray *tmpfs_fds;
    GArray *file_fds;
};

MemoryWatch *memory_watch_new(int root, const MountPlan *plan, GError **error)
{
    g_autoptr(MemoryWatch) watch = g_new0(MemoryWatch, 1);
    watch->tmpfs_fds = g_array_new(FALSE, FALSE, sizeof(int));
    watch->file_fds = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_set_clear_func(watch->tmpfs_fds, (GDestroyNotify)close_fd);
    g_array_set_clear_func(watch->file_fds, (GDestroyNotify)close_fd);
    if (!(watch->proc = tree_open(root, "proc"))) {
        error_set_errno(error, "cannot watch the sandbox's processes");
        return NULL;
    }
    for (guint i = 0; i < plan->len; i++) {
        const Mount *mount = plan->pdata[i];
        if (mount->kind != MOUNT_TMPFS)
            continue;
        int fd = open_beneath(root, mount->target + 1, O_PATH, error);
        if (fd < 0)
            return NULL;
        g_array_append_val(watch->tmpfs_fds, fd);
    }
    return g_steal_pointer(&watch);
}

static void add_file(MemoryWatch *watch, int dir, const char *name)
{
    char link[sizeof ANONYMOUS] = "";
    AUTO_CLOSE int fd =
        readlinkat(dir, name, link, strlen(ANONYMOUS)) > 0 && g_str_equal(link, ANONYMOUS)
            ? openat(dir, name, O_PATH | O_CLOEXEC)
            : -1;
    for (guint i = 0; i < watch->file_fds->len; i++)
        if (fd_is_same_file(fd, g_array_index(watch->file_fds, int, i)))
            return;
    if (fd >= 0)
        g_array_append_vals(watch->file_fds, &(int){take_fd(&fd)}, 1);
}

bool memory_watch_add_files(MemoryWatch *watch, GError **error)
{
    for (struct dirent *process; (process = tree_next(watch->proc));) {
        g_autofree char *path = g_build_filename(process->d_name, "fd", NULL);
        g_autoptr(DIR) fds = g_ascii_isdigit(*path) ? tree_open(dirfd(watch->proc), path) : NULL;
        for (struct dirent *entry; fds && (entry = tree_next(fds));)
            add_file(watch, dirfd(fds), entry->d_name);
    }
    return watch->file_fds->len > 0 ||
           fail(error,
                "cannot watch the guest's memory: no process of the machine has a memfd open");
}

void memory_watch_free(MemoryWatch *watch)
{
    if (!watch)
        return;
    if (watch->proc)
        closedir(watch->proc);
    g_array_unref(watch->tmpfs_fds);
    g_array_unref(watch->file_fds);
    g_free(watch);
}

/* The sum of some "Key: N kB" lines of a process's file. False if the first is missing. */
static bool sum_fields(int dir, const char *process, const char *file, const char *const *keys,
                       uint64_t *bytes)
{
    g_autofree char *path = g_build_filename(process, file, NULL);
    g_autoptr(GString) text = file_read(dir, path, PROC_FILE_MAX, NULL);
    if (!text || !strstr(text->str, keys[0]))
        return false;
    for (; *keys; keys++) {
        const char *line = strstr(text->str, *keys);
        *bytes += line ? g_ascii_strtoull(line + strlen(*keys), NULL, 10) * 1024 : 0;
    }
    return true;
}

static bool add_process(int dir, const char *process, bool exact, uint64_t *bytes)
{
    static const char *const shares[] = {"\nPss_Anon:", "\nPss_Shmem:", "\nSwapPss:", NULL};
    static const char *const wholes[] = {"\nRssAnon:", "\nRssShmem:", "\nVmSwap:", NULL};
    return (exact && sum_fields(dir, process, "smaps_rollup", shares, bytes)) ||
           sum_fields(dir, process, "status", wholes, bytes);
}

/* A process whose first thread has exited shows its memory only through the others. */
static void add_any_thread(int proc, const char *process, bool exact, uint64_t *bytes)
{
    g_autofree char *path = g_build_filename(process, "task", NULL);
    g_autoptr(DIR) threads = tree_open(proc, path);
    for (struct dirent *entry; threads && (entry = tree_next(threads));)
        if (add_process(dirfd(threads), entry->d_name, exact, bytes))
            return;
}

static uint64_t measure_tmpfs(const MemoryWatch *watch)
{
    uint64_t bytes = 0;
    struct statvfs info;
    for (guint i = 0; i < watch->tmpfs_fds->len; i++)
        if (fstatvfs(g_array_index(watch->tmpfs_fds, int, i), &info) == 0)
            bytes += (info.f_blocks - info.f_bfree) * info.f_frsize;
    return bytes;
}

static uint64_t measure_files(const MemoryWatch *watch)
{
    uint64_t bytes = measure_tmpfs(watch);
    struct stat info;
    for (guint i = 0; i < watch->file_fds->len; i++)
        if (fstat(g_array_index(watch->file_fds, int, i), &info) == 0)
            bytes += (uint64_t)info.st_blocks * 512;
    return bytes;
}

static uint64_t measure(MemoryWatch *watch, bool exact)
{
    uint64_t bytes = measure_tmpfs(watch);
    int proc = dirfd(watch->proc);
    rewinddir(watch->proc);
    for (struct dirent *entry; (entry = tree_next(watch->proc));)
        if (g_ascii_isdigit(entry->d_name[0]) && !add_process(proc, entry->d_name, exact, &bytes))
            add_any_thread(proc, entry->d_name, exact, &bytes);
    return bytes;
}

bool memory_watch_exceeds(MemoryWatch *watch, uint64_t limit_bytes)
{
    if (watch->file_fds->len > 0 && measure_files(watch) > limit_bytes)
        return true;
    /* The quick sum counts a page once for each process that shares it. */
    return measure(watch, false) > limit_bytes && measure(watch, true) > limit_bytes;
}
