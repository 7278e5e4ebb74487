#include "sandbox/mounts/mount_removal.h"

#include "base/fd.h"
#include "base/tree.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#ifdef SYS_rmdir
#define RMDIR_CALL SYS_rmdir
#else
#define RMDIR_CALL UINT32_MAX
#endif

/* SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, of Linux 5.19: no signal interrupts a call that the
 * supervisor has begun to handle. */
#define WAIT_KILLABLE (1U << 5)

enum {
    PAGE_BYTES_MIN = 4096
};

typedef struct {
    int parent_fd;
    char *name;
    struct stat top; /* of the overlay */
} MountPoint;

struct MountRemoval {
    int listener;
    int root;
    int stop;
    GArray *points; /* of MountPoint: those that are still mounted */
    GThread *thread;
};

static bool has_user_overlay(const MountPlan *plan)
{
    for (guint i = 0; i < plan->len; i++)
        if (((const Mount *)plan->pdata[i])->is_user_overlay)
            return true;
    return false;
}

int mount_removal_listen(const MountPlan *plan)
{
    /* The sandbox's main filter deals with calls of other architectures. */
    enum {
        FLAGS_AT = offsetof(struct seccomp_data, args[2]) + (G_BYTE_ORDER == G_BIG_ENDIAN ? 4 : 0)
    };
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, RMDIR_CALL, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_unlinkat, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, FLAGS_AT),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AT_REMOVEDIR, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {G_N_ELEMENTS(code), code};
    if (!has_user_overlay(plan))
        return -1;
    unsigned long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER;
    long fd = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | WAIT_KILLABLE, &program);
    return (int)(fd >= 0 ? fd : syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program));
}

/* Reads a path from the caller's memory, without the slashes at its end. */
static char *read_path(pid_t pid, uintptr_t address)
{
    char path[PAGE_BYTES_MIN + 1] = "";
    /* In two parts, because the page after the path need not exist. */
    size_t first = PAGE_BYTES_MIN - address % PAGE_BYTES_MIN;
    struct iovec ours = {path, PAGE_BYTES_MIN};
    /* NOLINTBEGIN(performance-no-int-to-ptr): addresses in another process */
    struct iovec theirs[] = {{(void *)address, first},
                             {(void *)(address + first), PAGE_BYTES_MIN - first}};
    /* NOLINTEND(performance-no-int-to-ptr) */
    if (process_vm_readv(pid, &ours, 1, theirs, G_N_ELEMENTS(theirs), 0) <= 0)
        return NULL;
    size_t length = strlen(path);
    while (length > 0 && path[length - 1] == '/')
        length--;
    return g_strndup(path, length);
}

/* Examines what `path` means to the process `pid`, which gave it with the descriptor `dir_fd`. */
static bool stat_as_caller(const MountRemoval *removal, pid_t pid, int dir_fd, const char *path,
                           struct stat *status)
{
    g_autofree char *link = dir_fd == AT_FDCWD ? g_strdup_printf("/proc/%d/cwd", pid)
                                               : g_strdup_printf("/proc/%d/fd/%d", pid, dir_fd);
    g_autofree char *start = *path == '/' ? g_strdup("/") : g_file_read_link(link, NULL);
    if (!start)
        return false;
    g_autofree char *full = g_build_filename(start, path, NULL);
    struct open_how how = {.flags = O_PATH | O_NOFOLLOW | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    AUTO_CLOSE int fd = (int)syscall(SYS_openat2, removal->root, full, &how, sizeof how);
    return fd >= 0 && fstat(fd, status) == 0;
}

/* The index of the mount point that the call would remove, or -1. */
static int find_point(const MountRemoval *removal, const struct seccomp_notif *call)
{
    bool has_dir = call->data.nr == SYS_unlinkat;
    int dir_fd = has_dir ? (int)call->data.args[0] : AT_FDCWD;
    g_autofree char *path = read_path((pid_t)call->pid, call->data.args[has_dir ? 1 : 0]);
    g_autofree char *name = path ? g_path_get_basename(path) : NULL;
    struct stat status = {0};
    for (guint i = 0; name && i < removal->points->len; i++) {
        const MountPoint *point = &g_array_index(removal->points, MountPoint, i);
        if (!g_str_equal(point->name, name))
            continue;
        if (!status.st_mode && !stat_as_caller(removal, (pid_t)call->pid, dir_fd, path, &status))
            break;
        if (status.st_dev == point->top.st_dev && status.st_ino == point->top.st_ino)
            return (int)i;
    }
    return -1;
}

/* Returns 0, or the errno for the caller. */
static int remove_point(MountRemoval *removal, guint index)
{
    const MountPoint *point = &g_array_index(removal->points, MountPoint, index);
    g_autoptr(DIR) top = tree_open(point->parent_fd, point->name);
    if (top && tree_next(top))
        return ENOTEMPTY;
    if (!top || unlinkat(point->parent_fd, point->name, AT_REMOVEDIR) < 0)
        return errno;
    g_array_remove_index_fast(removal->points, index);
    return 0;
}

static void answer_call(MountRemoval *removal)
{
    struct seccomp_notif call = {0};
    /* Receiving and sending fail if the caller was interrupted or has died. */
    if (ioctl(removal->listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
        return;
    struct seccomp_notif_resp answer = {.id = call.id};
    int index = find_point(removal, &call);
    if (index < 0)
        answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    else
        answer.error = -remove_point(removal, (guint)index);
    ioctl(removal->listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

static void *serve(void *data)
{
    MountRemoval *removal = data;
    struct pollfd ready[] = {{.fd = removal->listener, .events = POLLIN},
                             {.fd = removal->stop, .events = POLLIN}};
    while (TEMP_FAILURE_RETRY(poll(ready, G_N_ELEMENTS(ready), -1)) > 0 && !ready[1].revents &&
           !(ready[0].revents & (POLLHUP | POLLNVAL)))
        if (ready[0].revents & POLLIN)
            answer_call(removal);
    return NULL;
}

static void point_clear(void *data)
{
    MountPoint *point = data;
    close_fd(&point->parent_fd);
    g_free(point->name);
}

/* A mount point that the supervisor cannot open stays as the kernel has it: busy. */
static void add_point(MountRemoval *removal, const Mount *mount)
{
    g_autofree char *parent = g_path_get_dirname(mount->target + 1);
    MountPoint point = {open_beneath(removal->root, parent, O_PATH | O_DIRECTORY, NULL),
                        g_path_get_basename(mount->target)};
    if (point.parent_fd >= 0 &&
        fstatat(point.parent_fd, point.name, &point.top, AT_SYMLINK_NOFOLLOW) == 0)
        g_array_append_val(removal->points, point);
    else
        point_clear(&point);
}

/* The supervisor's signals are for its main thread. */
static GThread *start_thread(MountRemoval *removal, GError **error)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    GThread *thread = g_thread_try_new("mount-removal", serve, removal, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return thread;
}

MountRemoval *mount_removal_start(int listener, int root, const MountPlan *plan, GError **error)
{
    MountRemoval *removal = g_new(MountRemoval, 1);
    *removal =
        (MountRemoval){fcntl(listener, F_DUPFD_CLOEXEC, 0), fcntl(root, F_DUPFD_CLOEXEC, 0),
                       eventfd(0, EFD_CLOEXEC), g_array_new(FALSE, FALSE, sizeof(MountPoint))};
    g_array_set_clear_func(removal->points, point_clear);
    bool is_open = (removal->listener >= 0 && removal->root >= 0 && removal->stop >= 0) ||
                   fail_errno(error, "cannot watch the run's overlays");
    for (guint i = 0; is_open && i < plan->len; i++)
        if (((const Mount *)plan->pdata[i])->is_user_overlay)
            add_point(removal, plan->pdata[i]);
    if (is_open && (removal->thread = start_thread(removal, error)))
        return removal;
    mount_removal_free(removal);
    return NULL;
}

void mount_removal_free(MountRemoval *removal)
{
    if (!removal)
        return;
    if (removal->thread) {
        eventfd_write(removal->stop, 1);
        g_thread_join(removal->thread);
    }
    close_fd(&removal->listener);
    close_fd(&removal->root);
    close_fd(&removal->stop);
    g_array_unref(removal->points);
    g_free(removal);
}
