#include "isolation/own_kernel.h"

#include "base/fd.h"
#include "base/spawn.h"
#include "base/tree.h"
#include "sandbox/mounts/system_root.h"

static bool has_entry_below(const MountPlan *plan, const Mount *mount)
{
    for (guint i = 0; i < plan->len; i++)
        if (plan->pdata[i] != mount &&
            path_is_within(((const Mount *)plan->pdata[i])->target, mount->target))
            return true;
    return false;
}

/* Whether the guest mounts this entry itself. /proc, /sys and devices cannot be shared between
 * kernels, and an empty tmpfs is faster in the kernel that uses it. */
static bool is_guests_own(const MountPlan *plan, const Mount *mount)
{
    return mount->kind == MOUNT_PROC || mount->kind == MOUNT_DEVPTS ||
           mount->kind == MOUNT_DEVICE ||
           (mount->kind == MOUNT_TMPFS && !has_entry_below(plan, mount)) ||
           path_is_within(mount->target, "/sys");
}

/* Copies the run's mounts (`inner`) into `outer`, below MACHINE_SHARE. An entry that the guest
 * mounts itself gets only an empty mount point there. `told` gets the entries that the guest must
 * know of. */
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
        mount->target = g_strconcat(MACHINE_SHARE, target, NULL);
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

static bool add_programs(MountPlan *plan, const Requirements *needs, GError **error)
{
    for (char **program = needs->programs; *program; program++)
        if (!mount_plan_expose(plan, *program))
            return fail(error, "cannot mount the program %s in the sandbox that is to run it",
                        *program);
    return add_helper(plan, MACHINE_SHARE MACHINE_GUEST, "postern-guest", error) &&
           add_helper(plan, MACHINE_SHARE MACHINE_INIT, SANDBOX_INIT, error);
}

static MachineSpec describe_machine(const Isolation *isolation, const SandboxSpec *spec,
                                    const char *scratch)
{
    MachineSpec machine = {.backend = g_strdup(isolation_name(isolation->kind)),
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
    g_array_append_vals(machine.ports, spec->ports, (guint)spec->port_count);
    if (fd_is_same_file(spec->fds[1], spec->fds[2]))
        machine.streams[2] = MACHINE_SAME_PIPE;
    for (const char *const *name = (const char *[]){"USER", "LOGNAME", NULL}; machine.root && *name;
         name++)
        machine.env = g_environ_setenv(machine.env, *name, "root", TRUE);
    return machine;
}

bool own_kernel_find_requirements(const Backend *backend, const Isolation *isolation,
                                  Requirements *needs, GError **error)
{
    return backend->find_requirements(isolation, needs, error) ||
           fail_prefix(error, "isolation %s is not available: ", isolation_name(isolation->kind));
}

Sandbox *own_kernel_create(const Backend *backend, const BackendRequest *request, GError **error)
{
    const SandboxSpec *spec = request->spec;
    g_auto(Requirements) needs = {0};
    g_autoptr(MountPlan) mounts = system_root_plan("/tmp");
    if (!own_kernel_find_requirements(backend, request->isolation, &needs, error) ||
        !add_programs(mounts, &needs, error))
        return NULL;
    g_auto(MachineSpec) machine = describe_machine(request->isolation, spec, request->scratch);
    machine.programs = g_strdupv(needs.programs);
    share(spec->mounts, mounts, machine.mounts);
    OuterSandbox prepared = {.mounts = mounts, .limits = *spec->limits};
    AUTO_CLOSE int spec_fd = machine_spec_to_fd(&machine, error);
    if (spec_fd < 0 || !backend->prepare(request, &needs, &prepared, error))
        return NULL;

    const int fds[] = {MAX(spec->fds[0], -1), MAX(spec->fds[1], -1), MAX(spec->fds[2], -1),
                       spec_fd};
    SandboxSpec outer = *spec;
    outer.limits = &prepared.limits;
    outer.mounts = mounts;
    outer.filtering = FILTER_NESTED;
    outer.group = prepared.group;
    outer.init = "postern-vm-host";
    outer.argv = outer.env = (const char *const[]){NULL};
    outer.cwd = "/";
    outer.tmpfs_top = spec->tmpfs_top ? MACHINE_SHARE : NULL;
    outer.fds = fds;
    outer.fd_count = G_N_ELEMENTS(fds);
    return sandbox_create(&outer, error);
}
