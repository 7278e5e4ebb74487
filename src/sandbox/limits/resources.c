#include "sandbox/limits/resources.h"

#include <glib.h>
#include <sched.h>
#include <sys/sysinfo.h>

enum {
    PIDS_PER_CPU = 1024,
    PIDS_MAX = 8192
};

Limits limits_default(void)
{
    return (Limits){
        .pids = 512, .memory_bytes = 4ULL << 30, .millicpus = 2000, .disk_bytes = 10ULL << 30};
}

uint64_t limits_machine_memory_bytes(void)
{
    struct sysinfo info;
    return sysinfo(&info) == 0 ? (uint64_t)info.totalram * info.mem_unit : 0;
}

Limits limits_for_machine(void)
{
    Limits limits = limits_default();
    cpu_set_t allowed;
    int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 0;
    limits.millicpus = MAX(limits.millicpus, (uint64_t)cpus / 2 * 1000);
    limits.pids = MIN(limits.millicpus / 1000 * PIDS_PER_CPU, PIDS_MAX);
    uint64_t half_gib = (limits_machine_memory_bytes() / 2 + (1ULL << 30) - 1) >> 30;
    limits.memory_bytes = MAX(limits.memory_bytes, half_gib << 30);
    return limits;
}

const char *enforcement_name(Enforcement hold)
{
    static const char *const names[] = {"none", "watched", "enforced"};
    return names[hold];
}
