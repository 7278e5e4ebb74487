#include "sandbox/limits/resources.h"

Limits limits_default(void)
{
    return (Limits){
        .pids = 512, .memory_bytes = 4ULL << 30, .millicpus = 2000, .disk_bytes = 10ULL << 30};
}

const char *enforcement_name(Enforcement hold)
{
    static const char *const names[] = {"none", "watched", "enforced"};
    return names[hold];
}
