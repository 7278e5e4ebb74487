#include "sandbox/child_setup.h"

#include "base/channel.h"
#include "base/fd.h"
#include "sandbox/confine/rlimit.h"
#include "sandbox/mounts/mount_removal.h"
#include "sandbox/mounts/mount_tree.h"
#include "sandbox/mounts/system_root.h"
#include "sandbox/start_init.h"

#include <fcntl.h>
#include <sched.h>

#define ONLINE_CPUS "/sys/devices/system/cpu/online"

typedef struct {
    const SandboxSpec *spec;
    int channel;
    int limit_pids; /* by RLIMIT_NPROC, for want of a cgroup */
    int pin_cpus;   /* to this many; or 0 */
    int lock_cpus;  /* the run may not choose others, for want of a cgroup */
    cpu_set_t cpus; /* the ones that were chosen */
} Builder;

static bool hand_over(const Builder *builder, const char *type, int fd, GError **error)
{
    return channel_send(builder->channel, json_pack("{s:s}", "type", type), fd, error);
}

static bool await_proceed(Builder *builder, GError **error)
{
    g_autoptr(json_t) message = channel_receive(builder->channel, NULL, error);
    return message &&
           json_take(message, error, "{s?b, s?i, s?b}", "limit_pids", &builder->limit_pids,
                     "pin_cpus", &builder->pin_cpus, "lock_cpus", &builder->lock_cpus);
}

static bool open_ports(const Builder *builder, GError **error)
{
    if (builder->spec->port_count > 0 && !loopback_up(error))
        return false;
    for (size_t i = 0; i < builder->spec->port_count; i++) {
        AUTO_CLOSE int fd = -1;
        if (!loopback_listen(&builder->spec->ports[i], &fd, error) ||
            !hand_over(builder, "port", fd, error))
            return false;
    }
    return true;
}

/* Starts from the CPU that the scheduler chose, which spreads concurrent runs. */
static bool choose_cpus(Builder *builder, GError **error)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) < 0)
        return !builder->pin_cpus || fail_errno(error, "cannot choose the run's CPUs");
    int current = sched_getcpu();
    for (size_t i = 0; i < CPU_SETSIZE && CPU_COUNT(&builder->cpus) < builder->pin_cpus; i++) {
        size_t cpu = ((size_t)MAX(current, 0) + i) % CPU_SETSIZE;
        if (CPU_ISSET(cpu, &allowed))
            CPU_SET(cpu, &builder->cpus);
    }
    return true;
}

/* The C library, and so Python, counts the CPUs in this file and ignores the affinity. */
static MountPlan *plan_with_own_cpus(const Builder *builder)
{
    const SandboxSpec *spec = builder->spec;
    if (!builder->pin_cpus || !spec->cgroup_journal || !mount_plan_has(spec->mounts, ONLINE_CPUS))
        return NULL;
    GString *list = g_string_new(NULL);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &builder->cpus))
            g_string_append_printf(list, "%s%zu", list->len ? "," : "", cpu);
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(g_string_append_c(list, '\n'));
    MountPlan *plan = mount_plan_new();
    mount_plan_extend(plan, spec->mounts);
    mount_plan_add_bytes(plan, ONLINE_CPUS, bytes);
    return plan;
}

static bool enter_root(const Builder *builder, GError **error)
{
    /* After joining the cgroups, so that the run sees its own as the top. */
    if (unshare(CLONE_NEWCGROUP) < 0)
        return fail_errno(error, "cannot make a cgroup namespace");
    if (!builder->spec->is_unconfined && sethostname(SYSTEM_HOSTNAME, strlen(SYSTEM_HOSTNAME)) < 0)
        return fail_errno(error, "cannot name the sandbox");
    g_autoptr(MountPlan) plan = plan_with_own_cpus(builder);
    if (!mount_tree_enter(plan ?: builder->spec->mounts, builder->spec->identity,
                          builder->spec->is_unconfined, error))
        return false;
    AUTO_CLOSE int root = open_beneath(AT_FDCWD, ".", O_PATH, error);
    /* A guest's kernel would refuse to remove a mount point before the host saw the call. */
    AUTO_CLOSE int removals =
        builder->spec->init ? -1 : mount_removal_listen(builder->spec->mounts);
    return root >= 0 && hand_over(builder, "root", root, error) &&
           (removals < 0 || hand_over(builder, "removals", removals, error));
}

/* Root makes its user namespace last: the mounts and the network then belong to the host's, and
 * no capability that is gained inside applies to them. */
static bool drop_privilege(Builder *builder, GError **error)
{
    if (builder->spec->is_unconfined)
        return identity_assume_unconfined(builder->spec->identity, error);
    if (builder->spec->identity->kind != IDENTITY_ROOTLESS &&
        !identity_drop_groups(builder->spec->group != 0, error))
        return false;
    if (identity_is_privileged(builder->spec->identity)) {
        /* The kernel compares ids when the supervisor writes the map. */
        if (setresuid(0, 0, 0) < 0 || unshare(CLONE_NEWUSER) < 0)
            return fail_errno(error, "cannot make a user namespace");
        if (!hand_over(builder, "map", -1, error) || !await_proceed(builder, error))
            return false;
    }
    return identity_assume(error);
}

/* After the user namespace is made: RLIMIT_NPROC then counts this sandbox alone (Linux 5.14). */
static bool set_limits(const Builder *builder, GError **error)
{
    if (builder->pin_cpus && sched_setaffinity(0, sizeof builder->cpus, &builder->cpus) < 0)
        return fail_errno(error, "cannot choose the run's CPUs");
    return rlimit_cap(RLIMIT_CORE, 0, error) &&
           (!builder->limit_pids || rlimit_cap(RLIMIT_NPROC, builder->spec->limits->pids, error));
}

void child_setup_run(const SandboxSpec *spec, const Cgroup *cgroup, int channel, int init_fd)
{
    Builder builder = {.spec = spec, .channel = channel};
    GError *error = NULL;
    if (await_proceed(&builder, &error) && (!cgroup || cgroup_join(cgroup, &error)) &&
        choose_cpus(&builder, &error) && open_ports(&builder, &error) &&
        enter_root(&builder, &error) && drop_privilege(&builder, &error) &&
        set_limits(&builder, &error))
        start_init_exec(spec, builder.lock_cpus, channel, init_fd);
    channel_send_error(channel, error);
    _exit(1);
}
