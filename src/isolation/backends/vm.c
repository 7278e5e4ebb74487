#include "isolation/backends/vm.h"

#include "base/tree.h"
#include "isolation/backends/qemu.h"

#include <errno.h>
#include <glob.h>
#include <unistd.h>

#define KERNEL_PREFIX "vmlinuz-"
#define KVM_DEVICE "/dev/kvm"
#define OWN_DEVICES "/machine/dev"

/* What QEMU and its file server may use, beyond the VM's memory. */
#define QEMU_BYTES (320ULL << 20)
#define QEMU_TASKS 256

static char *newest_kernel(void)
{
    glob_t found;
    if (glob("/boot/" KERNEL_PREFIX "*", 0, NULL, &found) != 0)
        return NULL;
    const char *newest = found.gl_pathv[0];
    for (size_t i = 1; i < found.gl_pathc; i++)
        if (strverscmp(found.gl_pathv[i], newest) > 0)
            newest = found.gl_pathv[i];
    char *path = g_strdup(newest);
    globfree(&found);
    return path;
}

/* `named` is the kernel that the user chose, or NULL. Its modules are looked for relative to it,
 * where a kernel package puts them, so a package that was only unpacked works too. */
static bool find_kernel(const char *named, Requirements *needs, GError **error)
{
    g_autofree char *path = named ? g_strdup(named) : newest_kernel();
    if (!path)
        return fail(error, "there is no kernel in /boot\ninstall one, such as "
                           "linux-image-cloud-amd64, or name one with --vm-kernel");
    if (!(needs->kernel = realpath(path, NULL)) || access(needs->kernel, R_OK) < 0)
        return fail(error,
                    "cannot read the kernel %s: %s\nmake it readable, or name another with "
                    "--vm-kernel",
                    path, g_strerror(errno));
    g_autofree char *dir = g_path_get_dirname(needs->kernel);
    const char *name = strrchr(needs->kernel, '/') + 1;
    if (!g_str_has_prefix(name, KERNEL_PREFIX))
        return fail(error, "the kernel %s must be named " KERNEL_PREFIX "VERSION", path);
    const char *version = name + strlen(KERNEL_PREFIX);
    for (const char *const *lib = (const char *[]){"../lib", "../usr/lib", NULL}; *lib; lib++) {
        g_autofree char *modules = g_build_filename(dir, *lib, "modules", version, NULL);
        g_autofree char *list = g_build_filename(modules, "modules.dep", NULL);
        if (access(list, R_OK) == 0 && (needs->modules = realpath(modules, NULL)))
            return true;
    }
    return fail(error,
                "the kernel %s has no ../lib/modules/%s/modules.dep\n"
                "if its package was only unpacked, run depmod -b to make that file",
                path, version);
}

static bool find_kvm(Requirements *needs, GError **error)
{
    if (stat(KVM_DEVICE, &needs->kvm) < 0 || access(KVM_DEVICE, R_OK | W_OK) < 0)
        return fail(error, "cannot use " KVM_DEVICE ": %s\n%s; or add --emulate, which is slow",
                    g_strerror(errno),
                    errno == EACCES ? "join the group that owns it" : "switch virtualisation on");
    return true;
}

/* qemu.c relies on the order of the programs. */
bool vm_find_requirements(const Isolation *isolation, Requirements *needs, GError **error)
{
    static const Program qemu = {"qemu-system-x86_64", "qemu-system-x86"};
    static const Program virtiofsd = {"virtiofsd",
                                      "virtiofsd, or qemu-system-common on older releases",
                                      {"/usr/libexec", "/usr/lib/qemu"}};
    static const Program mke2fs = {"mke2fs", "e2fsprogs", {"/usr/sbin", "/sbin"}};
#ifndef __x86_64__
    return fail(error, "the VM needs QEMU's microvm machine, which exists only for x86-64");
#endif
    return requirements_add_program(needs, &qemu, error) &&
           requirements_add_program(needs, &virtiofsd, error) &&
           (!isolation->root_in_vm || requirements_add_program(needs, &mke2fs, error)) &&
           find_kernel(isolation->kernel, needs, error) &&
           (isolation->emulate || find_kvm(needs, error));
}

/* QEMU opens /dev/kvm by name, with the run's ids. Those are the caller's ids unless the caller is
 * root. So root must pass its access on: with a device node that only this sandbox has, or else by
 * giving the sandbox the device's group. */
static bool add_kvm(MountPlan *plan, const Identity *identity, const struct stat *device,
                    gid_t *group, GError **error)
{
    const mode_t for_all = S_IROTH | S_IWOTH, for_group = S_IRGRP | S_IWGRP;
    bool must_lend = identity->kind != IDENTITY_ROOTLESS && (device->st_mode & for_all) != for_all;
    if (must_lend && identity_is_privileged(identity)) {
        mount_plan_add(plan, MOUNT_OWN_NODE, OWN_DEVICES, KVM_DEVICE);
        mount_plan_add(plan, MOUNT_SYMLINK, KVM_DEVICE, OWN_DEVICES "/kvm");
        return true;
    }
    if (must_lend && (device->st_gid == 0 || (device->st_mode & for_group) != for_group))
        return fail(error, "only root may use " KVM_DEVICE ", and without CAP_SYS_ADMIN Postern "
                           "cannot pass that on to the VM\n"
                           "give the device a group other than root's, and mode 660");
    *group = must_lend ? device->st_gid : 0;
    mount_plan_add(plan, MOUNT_DEVICE, KVM_DEVICE, KVM_DEVICE);
    return true;
}

/* The sizes of the run's tmpfs mounts that are in the host's memory. They need an allowance of
 * their own, because the guest's page cache comes to fill all of the VM's memory. */
static uint64_t sum_tmpfs(const MountPlan *plan)
{
    uint64_t bytes = 0;
    for (guint i = 0; i < plan->len; i++) {
        const Mount *mount = plan->pdata[i];
        bytes += mount->kind == MOUNT_TMPFS && path_is_within(mount->target, MACHINE_SHARE)
                     ? mount->size_bytes
                     : 0;
    }
    return bytes;
}

bool vm_prepare(const BackendRequest *request, const Requirements *needs, OuterSandbox *outer,
                GError **error)
{
    mount_plan_add(outer->mounts, MOUNT_READ_ONLY, MACHINE_KERNEL, needs->kernel);
    mount_plan_add(outer->mounts, MOUNT_READ_ONLY, MACHINE_MODULES, needs->modules);
    outer->limits.memory_bytes += QEMU_BYTES + QEMU_KERNEL_BYTES + sum_tmpfs(outer->mounts);
    outer->limits.pids = QEMU_TASKS;
    return request->isolation->emulate ||
           add_kvm(outer->mounts, request->spec->identity, &needs->kvm, &outer->group, error);
}
