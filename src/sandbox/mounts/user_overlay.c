#include "sandbox/mounts/user_overlay.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/spawn.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <sched.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>

/* These can hold an upper layer, and can be mounted with their ids mapped. */
static bool is_on_capable_file_system(const char *path)
{
    static const uint32_t capable[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                       F2FS_SUPER_MAGIC};
    struct statfs system;
    if (statfs(path, &system) < 0)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(capable); i++)
        if ((uint32_t)system.f_type == capable[i])
            return true;
    return false;
}

static bool kernel_takes_mapped_layers(void)
{
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, "5.19") >= 0;
}

bool user_overlay_is_possible(const Identity *identity, const char *source, const char *upper_dir)
{
    struct stat status;
    if (lstat(source, &status) < 0 || !S_ISDIR(status.st_mode) ||
        !is_on_capable_file_system(source) || !is_on_capable_file_system(upper_dir))
        return false;
    if (identity_is_privileged(identity))
        return kernel_takes_mapped_layers();
    /* The kernel cannot copy a file up if its owner or its group has no id in the sandbox. */
    return status.st_uid == identity->uid && status.st_gid == identity->gid;
}

bool user_overlay_hide(const Identity *identity, const char *upper, const char *path,
                       GError **error)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    char **name = names;
    AUTO_CLOSE int dir = open(upper, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    for (; dir >= 0 && name[1]; name++) {
        AUTO_CLOSE int above = take_fd(&dir);
        if (mkdirat(above, *name, 0755) == 0
                ? fchownat(above, *name, identity->uid, identity->gid, AT_SYMLINK_NOFOLLOW) < 0
                : errno != EEXIST)
            break;
        dir = open_beneath(above, *name, O_PATH | O_DIRECTORY, NULL);
        /* Anything but a directory covers the lower layer already. */
        if (dir < 0 && (errno == ENOTDIR || errno == ELOOP))
            return true;
    }
    /* Overlayfs takes the device 0:0 for a deleted file, and anyone may make one. */
    return (dir >= 0 && (mknodat(dir, *name, S_IFCHR, 0) == 0 || errno == EEXIST)) ||
           fail_errno(error, "cannot hide %s from the run", path);
}

void user_overlay_add(MountPlan *plan, const char *target, const char *source, const char *upper,
                      const char *work)
{
    mount_plan_add_overlay(plan, target, source, upper, work);
    ((Mount *)plan->pdata[plan->len - 1])->is_user_overlay = true;
}

static bool write_map(int process_fd, const char *name, unsigned from, unsigned to)
{
    g_autofree char *line = g_strdup_printf("%u %u 1\n", from, to);
    return file_write_control(process_fd, name, line, NULL);
}

/* Opens a user namespace that maps the ids of `owner` to the run's. Only a process can make one.
 * Our /proc is of another PID namespace and has that process under another number, so the process
 * opens its own directory there, into the descriptor table that it shares with us. */
static int open_id_mapping(const struct stat *owner, const Identity *identity)
{
    AUTO_CLOSE int process_fd = open("/dev/null", O_PATH | O_CLOEXEC);
    if (process_fd < 0)
        return -1;
    pid_t pid =
        (pid_t)syscall(SYS_clone, CLONE_NEWUSER | CLONE_FILES | SIGCHLD, NULL, NULL, NULL, NULL);
    if (pid == 0) {
        int own = open("/proc/self", O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (own >= 0 && dup3(own, process_fd, O_CLOEXEC) >= 0 && close(own) == 0)
            kill(getpid(), SIGSTOP);
        _exit(1);
    }
    int status = 0;
    if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, WUNTRACED)) < 0 || !WIFSTOPPED(status))
        return -1;
    int mapping = write_map(process_fd, "uid_map", owner->st_uid, identity->uid) &&
                          write_map(process_fd, "gid_map", owner->st_gid, identity->gid)
                      ? openat(process_fd, "ns/user", O_RDONLY | O_CLOEXEC)
                      : -1;
    kill(pid, SIGKILL);
    spawn_wait(pid);
    return mapping;
}

static int clone_with_run_as_owner(int source, const Mount *mount, const Identity *identity)
{
    struct stat owner;
    AUTO_CLOSE int mapping = fstat(source, &owner) == 0 ? open_id_mapping(&owner, identity) : -1;
    if (mapping < 0)
        return -1;
    AUTO_CLOSE int tree = (int)syscall(SYS_open_tree, source, "",
                                       OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH);
    struct mount_attr attr = {.attr_set = MOUNT_ATTR_IDMAP | MOUNT_ATTR_RDONLY,
                              .userns_fd = (unsigned)mapping};
    /* Before Linux 6.15, a layer must be attached somewhere. This place is in the host's tree,
     * which the sandbox leaves behind. */
    g_autofree char *place = g_build_filename(mount->work, "source", NULL);
    bool is_made = tree >= 0 &&
                   syscall(SYS_mount_setattr, tree, "", AT_EMPTY_PATH, &attr, sizeof attr) == 0 &&
                   (mkdir(place, 0700) == 0 || errno == EEXIST) &&
                   syscall(SYS_move_mount, tree, "", AT_FDCWD, place, MOVE_MOUNT_F_EMPTY_PATH) == 0;
    return is_made ? take_fd(&tree) : -1;
}

int user_overlay_open_source(const Mount *mount, const Identity *identity)
{
    AUTO_CLOSE int root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int source = open_beneath(root, mount->source + 1, O_PATH | O_DIRECTORY, NULL);
    return source >= 0 && identity_is_privileged(identity)
               ? clone_with_run_as_owner(source, mount, identity)
               : take_fd(&source);
}
