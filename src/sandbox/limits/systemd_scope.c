#include "sandbox/limits/systemd_scope.h"

#include "base/spawn.h"

#include <inttypes.h>
#include <unistd.h>

static bool request(const char *unit, const Limits *limits, pid_t pid, bool with_oom_policy)
{
    /* busctl spares every start the loading of a D-Bus library. */
    g_autofree char *call = g_strdup_printf(
        "busctl %s --timeout=2 call org.freedesktop.systemd1 /org/freedesktop/systemd1 "
        "org.freedesktop.systemd1.Manager StartTransientUnit ssa(sv)a(sa(sv)) %s fail %d "
        "PIDs au 1 %d TasksMax t %" PRIu64 " MemoryMax t %" PRIu64 " MemorySwapMax t 0 "
        "CPUQuotaPerSecUSec t %" PRIu64 " CollectMode s inactive-or-failed %s0",
        geteuid() == 0 ? "--system" : "--user", unit, with_oom_policy ? 7 : 6, pid, limits->pids,
        limits->memory_bytes, limits->millicpus * 1000,
        with_oom_policy ? "OOMPolicy s continue " : "");
    g_auto(GStrv) argv = g_strsplit(call, " ", -1);
    g_auto(GStrv) env = g_get_environ();
    Spawn spawn = {.argv = (const char *const *)argv, .env = (const char *const *)env};
    pid_t child = spawn_start(&spawn, NULL);
    return child > 0 && spawn_wait(child) == 0;
}

bool systemd_scope_start(const char *unit, const Limits *limits, pid_t pid)
{
    /* The test that sd_booted(3) documents. */
    if (access("/run/systemd/system", F_OK) < 0)
        return false;
    /* By default systemd may stop the whole scope when the kernel kills one process for memory.
     * Versions that never do so refuse the property that turns it off. */
    return request(unit, limits, pid, true) || request(unit, limits, pid, false);
}
