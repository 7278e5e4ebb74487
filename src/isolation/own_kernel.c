#include "isolation/own_kernel.h"

#include "base/fd.h"
#include "base/spawn.h"
#include "base/tree.h"
#include "isolation/operations.h"
#include "isolation/requirements.h"
#include "sandbox/mounts/system_root.h"

#include <sys/stat.h>

/* What QEMU with its file server, or runsc, may use beside the run. */
#define QEMU_BYTES (320ULL << 20)
#define RUNSC_BYTES (48ULL << 20)
#define MACHINE_TASKS 256

#define OWN_DEVICES "/machine/dev"

static bool has_entry_below(const MountPlan *plan, const Mount *mount)
{
    for (guint i = 0; i < plan->len; i++)
        if (plan->pdata[i] != mount &&
            path_is_within(((const Mount *)plan->pdata[i])->target, mount->target))
            return true;
    return false;
}

/* A kernel's own files cannot be shared, and an empty tmpfs is faster where it is used. */
static bool is_guests_own(const MountPlan *plan, const Mount *mount)
{
    return mount->kind == MOUNT_PROC || mount->kind == MOUNT_DEVPTS ||
           mount->kind == MOUNT_DEVICE ||
           (mount->kind == MOUNT_TMPFS && !has_entry_below(plan, mount)) ||
           path_is_within(mount->target, "/sys");
}

/* Puts the run's files below the share, with only a place for each that the guest mounts. */
static void share(const MountPlan *inner, MountPlan *outer, MountPlan *told)
{
    g_autoptr(MountPlan) shared = mount_plan_new();
    mount_plan_extend(shared, inner);
    for (guint i = shared->len; i-- > 0;) {
        Mount *mount = shared->pdata[i];
        bool is_own = is_guests_own(inner, inner->pdata[i]);
        if (is_own || mount->kind == MOUNT_WRITABLE || mount->kind == MOUNT_OVERLAY)
            mount_plan_add(told, is_own ? mount->kind : MOUNT_WRITABLE, mount->target, NULL)
                ->size_bytes = mount->size_bytes;
        if (is_own) {
            mount->kind = mount->kind == MOUNT_DEVICE ? MOUNT_FILE : MOUNT_EMPTY;
            g_free(mount->source);
            mount->source = g_strdup("");
        }
        bool masks_proc = g_str_has_prefix(mount->target, "/proc/");
        g_autofree char *target = mount->target;
        mount->target = g_strconcat(ORDER_SHARE, target, NULL);
        if (masks_proc)
            g_ptr_array_remove_index(shared, i);
    }
    mount_plan_extend(outer, shared);
    mount_plan_sort(told);
}

static bool add_helper(MountPlan *plan, const char *target, const char *name, GError **error)
{
    g_autofree char *path = spawn_helper_path(name, error);
    return path && mount_plan_add(plan, MOUNT_READ_ONLY, target, path);
}

static bool add_equipment(MountPlan *plan, const Isolation *isolation, const Equipment *equipment,
                          GError **error)
{
    for (char **program = equipment->programs; *program; program++)
        if (!mount_plan_expose(plan, *program))
            return fail(error, "cannot show %s in a sandbox", *program);
    if (isolation->kind == ISOLATION_VM) {
        mount_plan_add(plan, MOUNT_READ_ONLY, ORDER_KERNEL, equipment->kernel);
        mount_plan_add(plan, MOUNT_READ_ONLY, ORDER_MODULES, equipment->modules);
    }
    return add_helper(plan, ORDER_SHARE ORDER_GUEST, "postern-guest", error) &&
           add_helper(plan, ORDER_SHARE ORDER_INIT, SANDBOX_INIT, error);
}

/* QEMU opens the device by its name, with the run's ids. Those are the caller's unless that is
 * root, so root lends its access: by a node that only this sandbox has, or else by the device's
 * group. */
static bool add_kvm(MountPlan *plan, const Identity *identity, const struct stat *device,
                    gid_t *group, GError **error)
{
    const mode_t for_all = S_IROTH | S_IWOTH, for_group = S_IRGRP | S_IWGRP;
    bool must_lend = identity->kind != IDENTITY_ROOTLESS && (device->st_mode & for_all) != for_all;
    if (must_lend && identity_is_privileged(identity)) {
        mount_plan_add(plan, MOUNT_OWN_NODE, OWN_DEVICES, EQUIPMENT_KVM);
        mount_plan_add(plan, MOUNT_SYMLINK, EQUIPMENT_KVM, OWN_DEVICES "/kvm");
        return true;
    }
    if (must_lend && (device->st_gid == 0 || (device->st_mode & for_group) != for_group))
        return fail(error, "only root may use " EQUIPMENT_KVM ", and without CAP_SYS_ADMIN Postern "
                           "cannot pass that on to the VM\n"
                           "give the device a group other than root's, and mode 660");
    *group = must_lend ? device->st_gid : 0;
    mount_plan_add(plan, MOUNT_DEVICE, EQUIPMENT_KVM, EQUIPMENT_KVM);
    return true;
}

/* A VM's own cache fills its memory, so that leaves no room for those that the host holds. */
static uint64_t sum_tmpfs(const MountPlan *plan)
{
    uint64_t bytes = 0;
    for (guint i = 0; i < plan->len; i++) {
        const Mount *mount = plan->pdata[i];
        bytes += mount->kind == MOUNT_TMPFS && path_is_within(mount->target, ORDER_SHARE)
                     ? mount->size_bytes
                     : 0;
    }
    return bytes;
}

static Order write_order(const Isolation *isolation, const SandboxSpec *spec, const char *scratch)
{
    Order order = {.kind = isolation->kind,
                   .emulate = isolation->emulate,
                   .root = isolation->root_in_vm,
                   .filtering = spec->filtering,
                   .limits = *spec->limits,
                   .argv = spec->argv ? g_strdupv((char **)spec->argv) : g_new0(char *, 1),
                   .env = g_strdupv((char **)spec->env),
                   .cwd = g_strdup(spec->cwd),
                   .streams = {spec->fds[0], spec->fds[1], spec->fds[2]},
                   .ports = g_array_new(FALSE, FALSE, sizeof(LoopbackPort)),
                   .mounts = mount_plan_new(),
                   .disk = g_build_filename(scratch, ".root-disk", NULL)};
    g_array_append_vals(order.ports, spec->ports, (guint)spec->port_count);
    if (fd_is_same_file(spec->fds[1], spec->fds[2]))
        order.streams[2] = ORDER_SAME_PIPE;
    for (const char *const *name = (const char *[]){"USER", "LOGNAME", NULL}; order.root && *name;
         name++)
        order.env = g_environ_setenv(order.env, *name, "root", TRUE);
    return order;
}

Sandbox *enclosure_create(const Isolation *isolation, const SandboxSpec *spec, const char *scratch,
                          GError **error)
{
    g_auto(Equipment) equipment = {0};
    g_autoptr(MountPlan) mounts = system_root_plan("/tmp");
    bool is_vm = isolation->kind == ISOLATION_VM;
    gid_t kvm_group = 0;
    if (!equipment_find(isolation, &equipment, error) ||
        !add_equipment(mounts, isolation, &equipment, error) ||
        (is_vm && !isolation->emulate &&
         !add_kvm(mounts, spec->identity, &equipment.kvm, &kvm_group, error)))
        return NULL;
    g_auto(Order) order = write_order(isolation, spec, scratch);
    order.programs = g_strdupv(equipment.programs);
    share(spec->mounts, mounts, order.mounts);
    AUTO_CLOSE int order_fd = order_to_fd(&order, error);
    if (order_fd < 0)
        return NULL;

    /* gVisor has two threads on the host for each one that it runs. */
    Limits limits = *spec->limits;
    limits.memory_bytes +=
        is_vm ? QEMU_BYTES + MACHINE_KERNEL_BYTES + sum_tmpfs(mounts) : RUNSC_BYTES;
    limits.pids = MACHINE_TASKS + (is_vm ? 0 : 2 * limits.pids);
    const int fds[] = {MAX(spec->fds[0], -1), MAX(spec->fds[1], -1), MAX(spec->fds[2], -1),
                       order_fd};
    SandboxSpec outer = *spec;
    outer.limits = &limits;
    outer.mounts = mounts;
    outer.filtering = FILTER_NESTED;
    outer.group = kvm_group;
    outer.init = "postern-vm-host";
    outer.argv = outer.env = (const char *const[]){NULL};
    outer.cwd = "/";
    outer.tmpfs_top = spec->tmpfs_top ? ORDER_SHARE : NULL;
    outer.fds = fds;
    outer.fd_count = G_N_ELEMENTS(fds);
    return sandbox_create(&outer, error);
}
