#include "isolation/guest/boot.h"

#include "base/fd.h"
#include "base/file.h"
#include "sandbox/mounts/system_root.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <poll.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define ROOT "/new"
#define SAFE (MS_NOSUID | MS_NODEV)

enum {
    MODULE_IS_COMPRESSED = 4, /* MODULE_INIT_COMPRESSED_FILE, of Linux 5.17 */
    NAP_US = 1000,
    NAPS_MAX = 30 * 1000,
};

static bool mount_at(const char *source, const char *target, const char *type, unsigned long flags,
                     const char *options, GError **error)
{
    (void)mkdir(target, 0755);
    return mount(source, target, type, flags, options) == 0 ||
           fail_errno(error, "cannot mount %s at %s", type ?: source, target);
}

static bool load_modules(GError **error)
{
    for (unsigned i = 0;; i++) {
        g_autofree char *path = g_strdup_printf("/modules/%u.ko", i);
        AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
        char first = 0;
        if (fd < 0)
            return true;
        if (pread(fd, &first, 1, 0) != 1 ||
            syscall(SYS_finit_module, fd, "", first == '\177' ? 0 : MODULE_IS_COMPRESSED) < 0)
            return fail_errno(error,
                              "the VM's kernel cannot load one of its modules (check that they are "
                              "of the same build, or name another kernel with --vm-kernel)");
    }
}

/* Returns -1 if the port is not ready yet. The driver finds the port a little after it is loaded,
 * and learns later still that the host is connected. */
static int open_port(void)
{
    glob_t found;
    if (glob("/dev/vport*p1", 0, NULL, &found) != 0)
        return -1;
    AUTO_CLOSE int fd = open(found.gl_pathv[0], O_RDWR | O_CLOEXEC);
    globfree(&found);
    struct pollfd state = {fd, POLLOUT};
    return poll(&state, 1, 0) == 1 && state.revents == POLLOUT ? take_fd(&fd) : -1;
}

int boot_open_link(GError **error)
{
    if (!mount_at("dev", "/dev", "devtmpfs", 0, NULL, error) ||
        !mount_at("sys", "/sys", "sysfs", SAFE, NULL, error) || !load_modules(error))
        return -1;
    for (int naps = 0; naps < NAPS_MAX; naps++, g_usleep(NAP_US)) {
        int fd = open_port();
        if (fd >= 0)
            return fd;
    }
    error_set(error, "there is no virtio port; the kernel needs virtio_mmio and virtio_console");
    return -1;
}

/* An overlay opens its lower files with O_NOATIME if whoever mounted it has CAP_FOWNER, and the
 * host refuses that for a file that the run does not own. So a second overlay, mounted without that
 * capability, is put in between. */
static bool mount_lower(GError **error)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[2];
    syscall(SYS_capget, &header, sets);
    sets[0].effective ^= 1U << CAP_FOWNER;
    syscall(SYS_capset, &header, sets);
    bool mounted = mount_at("lower", "/lower", "overlay", 0, "lowerdir=/share:/disk/none", error);
    sets[0].effective ^= 1U << CAP_FOWNER;
    syscall(SYS_capset, &header, sets);
    return mounted;
}

/* For a run as root: what it changes outside the run's writable mounts goes to a disk that is
 * thrown away. The mounts are nosuid because the host's setuid programs belong to "nobody" here, so
 * running one would take root's rights away. */
static bool mount_for_root(GError **error)
{
    return mount_at(MACHINE_SHARE_TAG, "/share", "virtiofs", MS_NOSUID, NULL, error) &&
           mount_at("/dev/vda", "/disk", "ext4", 0, "noinit_itable", error) &&
           mkdir("/disk/upper", 0755) == 0 && mkdir("/disk/work", 0755) == 0 &&
           mkdir("/disk/none", 0755) == 0 && mount_lower(error) &&
           mount_at("root", ROOT, "overlay", MS_NOSUID,
                    "lowerdir=/lower,upperdir=/disk/upper,workdir=/disk/work,redirect_dir=on",
                    error) &&
           mount_at("/dev", ROOT "/dev", NULL, MS_BIND, NULL, error) &&
           mount_at("/sys", ROOT "/sys", NULL, MS_BIND, NULL, error) &&
           mount_at("none", ROOT "/sys/fs/cgroup", "cgroup2", SAFE, NULL, error);
}

static bool add_mount(const MachineSpec *spec, const Mount *entry, GError **error)
{
    g_autofree char *target = g_strconcat(ROOT, entry->target, NULL);
    g_autofree char *shared = g_strconcat("/share", entry->target, NULL);
    g_autofree char *tmpfs =
        g_strdup_printf("size=%" PRIu64 ",%s", entry->size_bytes,
                        spec->root ? "mode=1777" : "mode=755,uid=10001,gid=10001");
    switch (entry->kind) {
    case MOUNT_TMPFS:
        return mount_at("tmpfs", target, "tmpfs", SAFE, tmpfs, error);
    case MOUNT_DEVPTS:
        return mount_at("devpts", target, "devpts", MS_NOSUID | MS_NOEXEC,
                        "ptmxmode=666,mode=620,max=256", error);
    case MOUNT_DEVICE:
    case MOUNT_READ_ONLY:
        return spec->root || mount_at(entry->target, target, NULL, MS_BIND, NULL, error);
    case MOUNT_WRITABLE:
        return !spec->root || mount_at(shared, target, NULL, MS_BIND, NULL, error);
    case MOUNT_SYMLINK:
    default:
        return true;
    }
}

/* Copies the links /dev/fd, /dev/stdin and so on, which devtmpfs lacks. */
static void add_links(void)
{
    static const char *const names[] = {"fd", "stdin", "stdout", "stderr"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_strconcat("/dev/", names[i], NULL);
        g_autofree char *shared = g_strconcat("/share", path, NULL);
        g_autofree char *text = g_file_read_link(shared, NULL);
        if (text && symlink(text, path) < 0)
            return;
    }
}

bool boot_enter_root(const MachineSpec *spec, GError **error)
{
    if (!(spec->root ? mount_for_root(error)
                     : mount_at(MACHINE_SHARE_TAG, ROOT, "virtiofs", SAFE, NULL, error)))
        return false;
    add_links();
    for (guint i = 0; i < spec->mounts->len; i++)
        if (!add_mount(spec, spec->mounts->pdata[i], error))
            return false;
    return (sethostname(SYSTEM_HOSTNAME, strlen(SYSTEM_HOSTNAME)) == 0 && chdir(ROOT) == 0 &&
            mount(".", "/", NULL, MS_MOVE, NULL) == 0 && chroot(".") == 0) ||
           fail_errno(error, "cannot make the run's files the VM's root directory");
}
