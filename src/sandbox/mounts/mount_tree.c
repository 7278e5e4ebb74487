/* The work has two passes. The first clones each source into a detached mount, with the caller's
 * own access, so that root can still reach into a 0700 home. The second runs as the run's user,
 * and hangs the mounts on a fresh tmpfs, by descriptor and through no symlink. */
#include "sandbox/mounts/mount_tree.h"

#include "base/fd.h"
#include "base/tree.h"
#include "sandbox/mounts/user_overlay.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* <sys/mount.h> cannot be included beside <linux/mount.h>, and before glibc 2.36 it lacks the
 * calls that work on descriptors. */
#define DETACH 2
#define SAFE (MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV)
#define BLANK_FILE ".blank"

static bool restrict_mount(int fd, uint64_t attributes, unsigned recursive)
{
    struct mount_attr attr = {.attr_set = attributes};
    return syscall(SYS_mount_setattr, fd, "", AT_EMPTY_PATH | recursive, &attr, sizeof attr) == 0;
}

static int clone_tree(int dir_fd, const char *path, uint64_t attributes)
{
    AUTO_CLOSE int fd = (int)syscall(SYS_open_tree, dir_fd, path,
                                     OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);
    return fd >= 0 && restrict_mount(fd, attributes, AT_RECURSIVE) ? take_fd(&fd) : -1;
}

/* `options` holds pairs of a key and a value (NULL for a flag), and ends with NULL. */
static int new_filesystem(const char *type, const char *const *options, unsigned attributes)
{
    AUTO_CLOSE int context = (int)syscall(SYS_fsopen, type, FSOPEN_CLOEXEC);
    if (context < 0)
        return -1;
    for (; *options; options += 2)
        if (syscall(SYS_fsconfig, context, options[1] ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG,
                    options[0], options[1], 0) < 0)
            return -1;
    if (syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
        return -1;
    return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, attributes);
}

static int new_tmpfs(uint64_t size_bytes, unsigned attributes)
{
    g_autofree char *size = g_strdup_printf("%" PRIu64, size_bytes);
    return new_filesystem("tmpfs", (const char *[]){"size", size, "mode", "755", NULL}, attributes);
}

static int new_overlay(const Mount *mount, const Identity *identity)
{
    bool privileged = identity_is_privileged(identity);
    /* The kernel leaves this mark after a volatile mount, and refuses to mount again while it is
     * there. */
    g_autofree char *mark = g_strconcat(mount->work, "/work/incompat", NULL);
    if (mount->work && !tree_remove(AT_FDCWD, mark, NULL))
        return -1;
    /* Named by descriptor, because an option is short and gives ',' and ':' a meaning. */
    AUTO_CLOSE int lower = mount->is_user_overlay
                               ? user_overlay_open_source(mount, identity)
                               : open(mount->source, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int upper = open(mount->upper, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int work = open(mount->work ?: "/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (lower < 0 || upper < 0 || work < 0)
        return -1;
    g_autofree char *lower_path = g_strdup_printf("/proc/self/fd/%d", lower);
    g_autofree char *upper_path = g_strdup_printf("/proc/self/fd/%d", upper);
    g_autofree char *work_path = g_strdup_printf("/proc/self/fd/%d", work);
    g_autofree char *both = g_strconcat(upper_path, ":", lower_path, NULL);
    if (!mount->work)
        return new_filesystem("overlay",
                              (const char *[]){"lowerdir", both, "redirect_dir", "follow", "index",
                                               "off", "metacopy", "off", NULL},
                              SAFE | MOUNT_ATTR_RDONLY);
    /* Without "volatile", unmounting syncs the host's whole filesystem. */
    const char *options[] = {"lowerdir",
                             lower_path,
                             "upperdir",
                             upper_path,
                             "workdir",
                             work_path,
                             "index",
                             "off",
                             "metacopy",
                             "off",
                             "volatile",
                             NULL,
                             privileged ? "redirect_dir" : "userxattr",
                             privileged ? "on" : NULL,
                             NULL};
    return new_filesystem("overlay", options, SAFE);
}

static int new_own_node(const char *device, const Identity *identity)
{
    const char *name = strrchr(device, '/') + 1;
    struct stat info;
    AUTO_CLOSE int dir = new_tmpfs(1, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC);
    bool made = dir >= 0 && stat(device, &info) == 0 &&
                mknodat(dir, name, S_IFCHR, info.st_rdev) == 0 &&
                fchmodat(dir, name, 0600, 0) == 0 &&
                fchownat(dir, name, identity->uid, identity->gid, 0) == 0 &&
                restrict_mount(dir, MOUNT_ATTR_RDONLY, 0);
    return made ? take_fd(&dir) : -1;
}

/* The first pass. *fd stays -1 for what needs nothing from the host. */
static bool detach_source(const Mount *mount, const Identity *identity, int *fd, GError **error)
{
    switch (mount->kind) {
    case MOUNT_READ_ONLY:
        *fd = clone_tree(AT_FDCWD, mount->source, SAFE | MOUNT_ATTR_RDONLY);
        break;
    case MOUNT_WRITABLE:
        *fd = clone_tree(AT_FDCWD, mount->source, SAFE);
        break;
    case MOUNT_AS_IS:
        *fd = clone_tree(AT_FDCWD, mount->source, 0);
        break;
    case MOUNT_DEVICE:
        *fd = clone_tree(AT_FDCWD, mount->source, MOUNT_ATTR_NOSUID | MOUNT_ATTR_RDONLY);
        break;
    case MOUNT_OWN_NODE:
        *fd = new_own_node(mount->source, identity);
        break;
    case MOUNT_OVERLAY:
        *fd = new_overlay(mount, identity);
        break;
    default:
        return true;
    }
    return *fd >= 0 || fail_errno(error, "cannot mount %s", mount->source);
}

static int new_own_mount(const Mount *mount, int root, bool on_directory)
{
    switch (mount->kind) {
    case MOUNT_TMPFS:
        return new_tmpfs(mount->size_bytes, SAFE);
    case MOUNT_PROC:
        return new_filesystem("proc", (const char *[]){NULL}, SAFE | MOUNT_ATTR_NOEXEC);
    case MOUNT_DEVPTS:
        return new_filesystem(
            "devpts", (const char *[]){"ptmxmode", "666", "mode", "620", "max", "256", NULL},
            MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC);
    default:
        return on_directory ? new_tmpfs(1, SAFE | MOUNT_ATTR_RDONLY)
                            : clone_tree(root, BLANK_FILE, SAFE | MOUNT_ATTR_RDONLY);
    }
}

/* Opens the directory at the absolute `path`, making it if need be. */
static int open_directory(int root, const char *path)
{
    int fd = open_beneath(root, path[1] ? path + 1 : ".", O_PATH | O_DIRECTORY, NULL);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    g_autofree char *parent_path = g_path_get_dirname(path);
    AUTO_CLOSE int parent = open_directory(root, parent_path);
    if (parent < 0 || mkdirat(parent, strrchr(path, '/') + 1, 0755) < 0)
        return -1;
    return open_beneath(root, path + 1, O_PATH | O_DIRECTORY, NULL);
}

static bool is_directory(int fd)
{
    struct stat info;
    return fstat(fd, &info) == 0 && S_ISDIR(info.st_mode);
}

static bool write_bytes(int parent, const char *name, Span content, mode_t mode)
{
    AUTO_CLOSE int fd = openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return fd >= 0 && fd_write_all(fd, content, NULL);
}

static bool write_file(int parent, const char *name, const char *content)
{
    return write_bytes(parent, name, span_of(content), 0644);
}

static bool attach(int fd, int point)
{
    return syscall(SYS_move_mount, fd, "", point, "",
                   MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0;
}

static bool place_bytes(const Mount *mount, int root, int parent, const char *name)
{
    static const char spare[] = ".cover";
    Span content = {g_bytes_get_data(mount->content, NULL), g_bytes_get_size(mount->content)};
    mode_t mode = mount->is_executable ? 0755 : 0644;
    AUTO_CLOSE int point = open_beneath(parent, name, O_PATH, NULL);
    if (point < 0)
        return write_bytes(parent, name, content, mode);
    AUTO_CLOSE int cover = write_bytes(root, spare, content, mode)
                               ? clone_tree(root, spare, SAFE | MOUNT_ATTR_RDONLY)
                               : -1;
    return cover >= 0 && attach(cover, point) && unlinkat(root, spare, 0) == 0;
}

/* The second pass. False with errno on failure. */
static bool place(const Mount *mount, int root, int source)
{
    g_autofree char *parent_path = g_path_get_dirname(mount->target);
    const char *name = strrchr(mount->target, '/') + 1;
    AUTO_CLOSE int parent = open_directory(root, parent_path);
    if (parent < 0)
        return false;
    if (mount->kind == MOUNT_SYMLINK)
        return symlinkat(mount->source, parent, name) == 0;
    if (mount->kind == MOUNT_FILE)
        return write_file(parent, name, mount->source);
    if (mount->kind == MOUNT_BYTES)
        return place_bytes(mount, root, parent, name);

    AUTO_CLOSE int point = open_beneath(parent, name, O_PATH, NULL);
    if (point < 0 && errno == ENOENT) {
        bool wants_directory = source < 0 || is_directory(source);
        if (wants_directory ? mkdirat(parent, name, 0755) < 0 : !write_file(parent, name, ""))
            return false;
        point = open_beneath(parent, name, O_PATH, NULL);
    }
    if (point < 0)
        return false;
    if (source >= 0)
        return attach(source, point);
    AUTO_CLOSE int own = new_own_mount(mount, root, is_directory(point));
    return own >= 0 && attach(own, point);
}

static void close_member(void *fd)
{
    close_fd(fd);
}

bool mount_tree_enter(const MountPlan *plan, const Identity *identity, bool is_unconfined,
                      GError **error)
{
    if (syscall(SYS_mount, NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
        return fail_errno(error, "cannot make the sandbox's mounts private");

    g_autoptr(MountPlan) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, (MountPlan *)plan, NULL, NULL);
    mount_plan_sort(sorted);
    Mount **mounts = (Mount **)sorted->pdata;
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_set_clear_func(sources, close_member);
    for (guint i = 0; i < plan->len; i++) {
        int fd = -1;
        if (!detach_source(mounts[i], identity, &fd, error))
            return false;
        g_array_append_val(sources, fd);
    }

    AUTO_CLOSE int old_root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    identity_create_as_run(identity, is_unconfined);
    umask(022);
    AUTO_CLOSE int root = new_tmpfs(16 << 20, SAFE);
    if (root < 0 || !attach(root, old_root) || !write_file(root, BLANK_FILE, ""))
        return fail_errno(error, "cannot mount the sandbox's root");
    for (guint i = 0; i < plan->len; i++)
        /* What the run's id cannot reach needs no hiding. */
        if (!place(mounts[i], root, g_array_index(sources, int, i)) &&
            !(mounts[i]->kind == MOUNT_EMPTY && errno == EACCES &&
              identity->kind != IDENTITY_ROOTLESS))
            return fail_errno(error, "cannot mount %s in the sandbox", mounts[i]->target);

    /* With both arguments ".", the old root ends up on top of the new one; see pivot_root(2). */
    if (unlinkat(root, BLANK_FILE, 0) < 0 || !restrict_mount(root, MOUNT_ATTR_RDONLY, 0) ||
        fchdir(root) < 0 || syscall(SYS_pivot_root, ".", ".") < 0 ||
        syscall(SYS_umount2, ".", DETACH) < 0 || chdir("/") < 0)
        return fail_errno(error, "cannot enter the sandbox's root");
    return true;
}
