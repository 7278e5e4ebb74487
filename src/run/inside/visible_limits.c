#include "run/inside/visible_limits.h"

#include "sandbox/limits/resources.h"
#include "sandbox/mounts/system_root.h"

#include <inttypes.h>

#define CGROUP "/sys/fs/cgroup"

enum {
    JVM_HEAP_PERCENT = 25 /* of the memory that a JVM sees */
};

uint64_t visible_limits_tmpfs_bytes(const Config *config)
{
    return MAX(config_number(config, KEY_MEMORY) / 2, SYSTEM_TMPFS_BYTES);
}

/* Plain files where a container has its cgroup's, of both versions. They serve with no cgroup too,
 * and give the run no way to a real one. */
static void add_cgroup_files(MountPlan *plan, uint64_t bytes)
{
    static const char *const paths[] = {CGROUP "/memory.max", CGROUP "/memory.high",
                                        CGROUP "/memory/memory.limit_in_bytes",
                                        CGROUP "/memory/memory.soft_limit_in_bytes"};
    g_autofree char *text = g_strdup_printf("%" PRIu64 "\n", bytes);
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        if (mount_plan_is_blank(plan, paths[i]))
            mount_plan_add(plan, MOUNT_FILE, paths[i], text);
}

/* A JVM believes only a real cgroup mount, so it needs an option. It prints a notice about the
 * variable, so that is set only if the JVM's own choice would be over half of the limit. */
static void tell_jvm(char ***env, uint64_t bytes)
{
    uint64_t machine_bytes = limits_machine_memory_bytes();
    if (bytes >= machine_bytes / 2)
        return;
    char percent[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(percent, sizeof percent, "%.4f",
                    JVM_HEAP_PERCENT * (double)bytes / (double)machine_bytes);
    const char *others = g_environ_getenv(*env, "JAVA_TOOL_OPTIONS");
    g_autofree char *options =
        g_strconcat("-XX:MaxRAMPercentage=", percent, others ? " " : NULL, others, NULL);
    *env = g_environ_setenv(*env, "JAVA_TOOL_OPTIONS", options, TRUE);
}

void visible_limits_plan(const Policy *policy, MountPlan *plan, char ***env)
{
    uint64_t bytes = config_number(policy->config, KEY_MEMORY);
    /* Another kernel has a /sys of its own, and a VM has just the run's memory. */
    if (policy->isolation.kind == ISOLATION_NAMESPACE)
        add_cgroup_files(plan, bytes);
    if (policy->isolation.kind != ISOLATION_VM)
        tell_jvm(env, bytes);
}
