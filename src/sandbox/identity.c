#include "sandbox/identity.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/securebits.h>
#include <sched.h>
#include <stdint.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* The gid that the `further` group of identity_map_child() has inside the sandbox. */
enum {
    FURTHER_GROUP = SANDBOX_ID + 1
};

/* The host ids to try for root's runs. The first lies in a range that neither useradd nor systemd
 * hands out. The second is for a container, which usually has only 65,536 ids. */
static const uid_t host_ids[] = {0x70000000 + SANDBOX_ID, 65533};

/* What `id` is outside our user namespace, or -1. See user_namespaces(7) for the format. */
static gint64 outer_id(const char *map, guint64 id)
{
    for (char *rest = (char *)map;;) {
        guint64 inside = g_ascii_strtoull(rest, &rest, 10);
        guint64 outside = g_ascii_strtoull(rest, &rest, 10);
        guint64 count = g_ascii_strtoull(rest, &rest, 10);
        if (count == 0)
            return -1;
        if (id >= inside && id - inside < count)
            return (gint64)(outside + id - inside);
    }
}

static bool has_sys_admin(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[2] = {{0}};
    return syscall(SYS_capget, &header, sets) == 0 && (sets[0].effective & (1U << CAP_SYS_ADMIN));
}

bool identity_choose(Identity *identity, GError **error)
{
    *identity = (Identity){IDENTITY_ROOTLESS, geteuid(), getegid()};
    if (identity->uid != 0)
        return true;

    g_autoptr(GString) users = file_read(AT_FDCWD, "/proc/self/uid_map", 65536, error);
    g_autoptr(GString) groups =
        users ? file_read(AT_FDCWD, "/proc/self/gid_map", 65536, error) : NULL;
    if (!groups)
        return false;
    /* Root of a user namespace cannot mount an overlay with directory renames either. */
    bool privileged = has_sys_admin() && outer_id(users->str, UINT32_MAX - 1) >= 0;
    for (size_t i = 0; i < G_N_ELEMENTS(host_ids); i++) {
        uid_t id = host_ids[i];
        if (outer_id(users->str, id) > 0 && outer_id(groups->str, id) > 0) {
            *identity = (Identity){privileged ? IDENTITY_ROOT : IDENTITY_CONFINED_ROOT, id, id};
            return true;
        }
    }
    if (outer_id(users->str, 0) > 0)
        return true; /* root in name only, as under `unshare -r` */
    return fail(error, "this user namespace has no user but root, and a run never gets root's id\n"
                       "start Postern outside it, or map 65,536 ids into it");
}

bool identity_make_dir(const Identity *identity, const char *path, GError **error)
{
    if (mkdir(path, 0755) < 0 ||
        (identity->kind != IDENTITY_ROOTLESS && lchown(path, identity->uid, identity->gid) < 0))
        return fail_errno(error, "cannot make the directory %s", path);
    return true;
}

bool identity_remake_dir(const Identity *identity, const char *path, GError **error)
{
    return tree_remove(AT_FDCWD, path, error) && identity_make_dir(identity, path, error);
}

bool identity_give(const Identity *identity, int fd, GError **error)
{
    if (identity->kind != IDENTITY_ROOTLESS && fchown(fd, identity->uid, identity->gid) < 0)
        return fail_errno(error, "cannot give a file to the run's user");
    return true;
}

static bool map(const Identity *identity, const char *path, uid_t uid, gid_t gid, gid_t further,
                GError **error)
{
    g_autofree char *users = g_strdup_printf("%u %u 1\n", uid, identity->uid);
    g_autofree char *groups =
        further ? g_strdup_printf("%u %u 1\n%u %u 1\n", gid, identity->gid, FURTHER_GROUP, further)
                : g_strdup_printf("%u %u 1\n", gid, identity->gid);
    AUTO_CLOSE int dir = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (dir < 0)
        return fail_errno(error, "cannot open %s", path);
    /* Root's child still has to drop root's groups; and gVisor has no such file. */
    bool denies = identity->kind == IDENTITY_ROOTLESS && faccessat(dir, "setgroups", F_OK, 0) == 0;
    if ((denies && !file_write_control(dir, "setgroups", "deny", error)) ||
        !file_write_control(dir, "uid_map", users, error) ||
        !file_write_control(dir, "gid_map", groups, error))
        return fail_prefix(error, "cannot set up the user namespace: ");
    return true;
}

bool identity_map_child(const Identity *identity, pid_t child, bool is_unconfined, gid_t further,
                        GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/%d", child);
    return map(identity, path, is_unconfined ? identity->uid : SANDBOX_ID,
               is_unconfined ? identity->gid : SANDBOX_ID, further, error);
}

bool identity_nest(uid_t id, GError **error)
{
    const Identity identity = {IDENTITY_ROOTLESS, geteuid(), getegid()};
    return (unshare(CLONE_NEWUSER) == 0 || fail_errno(error, "cannot make a user namespace")) &&
           map(&identity, "/proc/self", id, id, 0, error);
}

bool identity_keep_capabilities(GError **error)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[2] = {{0}};
    bool kept = syscall(SYS_capget, &header, sets) == 0;
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
        sets[i].inheritable = sets[i].permitted;
    kept = kept && syscall(SYS_capset, &header, sets) == 0;
    for (unsigned long each = 0; kept && each < 64; each++)
        kept = !(sets[each / 32].permitted & 1U << each % 32) ||
               prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, each, 0, 0) == 0;
    return kept || fail_errno(error, "cannot retain capabilities while changing the user id");
}

bool identity_drop_groups(bool has_further, GError **error)
{
    return syscall(SYS_setgroups, has_further ? 1 : 0, &(gid_t){FURTHER_GROUP}) == 0 ||
           fail_errno(error, "cannot drop root's groups");
}

bool identity_assume_unconfined(const Identity *identity, GError **error)
{
    if ((identity_is_privileged(identity) &&
         prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP) < 0) ||
        setresgid(identity->gid, identity->gid, identity->gid) < 0 ||
        setresuid(identity->uid, identity->uid, identity->uid) < 0)
        return fail_errno(error, "cannot switch to the user id that the run's processes have");
    return !identity_is_privileged(identity) || identity_keep_capabilities(error);
}

void identity_create_as_run(const Identity *identity, bool is_unconfined)
{
    /* These report no error. If one fails, the run finds its home unwritable, and gains nothing. */
    if (is_unconfined && identity_is_privileged(identity))
        return;
    bool mapped = !identity_is_privileged(identity) && !is_unconfined;
    setfsgid(mapped ? SANDBOX_ID : identity->gid);
    setfsuid(mapped ? SANDBOX_ID : identity->uid);
}

bool identity_assume(GError **error)
{
    /* The bounding set first: dropping from it takes a capability. EINVAL is past the last one. */
    unsigned long capability = 0;
    while (prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0)
        capability++;
    if (errno != EINVAL || capability <= CAP_SYS_ADMIN)
        return fail_errno(error, "cannot drop capabilities");
    if (setresgid(SANDBOX_ID, SANDBOX_ID, SANDBOX_ID) < 0 ||
        setresuid(SANDBOX_ID, SANDBOX_ID, SANDBOX_ID) < 0)
        return fail_errno(error, "cannot switch to the user id that the run's processes have");
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[2] = {{0}};
    return syscall(SYS_capset, &header, none) == 0 || fail_errno(error, "cannot drop capabilities");
}
