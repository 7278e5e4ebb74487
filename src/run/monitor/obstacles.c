#include "run/monitor/obstacles.h"

#include "base/fd.h"
#include "base/units.h"
#include "run/inside/visible_limits.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>

enum {
    TAIL_BYTES = 16384
};

static const char *const no_thread[] = {"can't start new thread",
                                        "unable to create native thread",
                                        "unable to create new native thread",
                                        "failed to create new OS thread",
                                        "failed to spawn thread",
                                        "pthread_create: Resource temporarily unavailable",
                                        "fork: Resource temporarily unavailable",
                                        "fork: retry",
                                        "Cannot fork",
                                        NULL};
static const char *const no_heap[] = {"JavaScript heap out of memory",
                                      "OutOfMemoryError: Java heap space", NULL};
static const char *const no_space[] = {"No space left on device", "no space left on device", NULL};
static const char *const no_namespace[] = {"unshare failed: Operation not permitted",
                                           "bwrap: No permissions to creat",
                                           "bwrap: Creating new namespace failed",
                                           "cannot clone: Operation not permitted",
                                           "Failed to move to new namespace",
                                           "No usable sandbox",
                                           NULL};
static const char *const no_call[] = {"Function not implemented", "function not implemented",
                                      "Bad system call", NULL};

static GString *read_tail(const Run *run)
{
    g_autofree char *path = state_run_path(run->state, run->scratch->id, RUN_OUTPUT);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    char tail[TAIL_BYTES];
    ssize_t len =
        fd < 0 ? 0 : pread(fd, tail, sizeof tail, MAX(lseek(fd, 0, SEEK_END) - TAIL_BYTES, 0));
    return g_string_new_len(tail, MAX(len, 0));
}

static bool mentions(const GString *output, const char *const *messages)
{
    for (; *messages; messages++)
        if (memmem(output->str, output->len, *messages, strlen(*messages)))
            return true;
    return false;
}

static char *describe_tmpfs(const Run *run, const char *what_happened)
{
    g_autofree char *size = units_format_size(visible_limits_tmpfs_bytes(run->policy->config));
    return g_strdup_printf("%s: /tmp, /dev/shm and the home are each a tmpfs of %s; to raise it: "
                           "--memory, or write to $TMPDIR",
                           what_happened, size);
}

static void explain_limits(const Run *run, const GString *output, GPtrArray *found)
{
    if (found->len == 0 && mentions(output, no_space) &&
        !isolation_is_unconfined(run->policy->isolation.kind))
        g_ptr_array_add(found, describe_tmpfs(run, "it seems to have run out of space"));
    if (mentions(output, no_thread))
        g_ptr_array_add(found, g_strdup_printf("it seems to have reached the limit of %" PRIu64
                                               " processes and threads; to raise it: --pids",
                                               run->limits.pids));
    g_autofree char *memory = units_format_size(run->limits.memory_bytes);
    if (mentions(output, no_heap))
        g_ptr_array_add(found,
                        g_strdup_printf("it seems to have filled a heap that is sized by the "
                                        "memory limit of %s; to raise it: --memory",
                                        memory));
}

static void explain_system_calls(const Run *run, const GString *output, GPtrArray *found)
{
    if (!run->launch->spec.nested && mentions(output, no_namespace))
        g_ptr_array_add(found, g_strdup("it seems to have tried to make a sandbox of its own; to "
                                        "allow that: --nested-namespaces"));
    if (run->record->command_exit_code == 128 + SIGSYS || mentions(output, no_call))
        g_ptr_array_add(found, g_strdup("it seems to need a system call that the sandbox refuses, "
                                        "such as io_uring or a 32-bit one; no flag allows those"));
}

void obstacles_record(const Run *run, const Sandbox *sandbox)
{
    Record *record = run->record;
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    if (sandbox_full_tmpfs(sandbox)) {
        g_autofree char *what = g_strconcat(sandbox_full_tmpfs(sandbox), " filled up", NULL);
        g_ptr_array_add(found, describe_tmpfs(run, what));
    }
    if (record->command_exit_code != 0 && !record->limit_reached) {
        g_autoptr(GString) output = read_tail(run);
        explain_limits(run, output, found);
        if (!isolation_is_unconfined(run->policy->isolation.kind))
            explain_system_calls(run, output, found);
    }
    g_ptr_array_add(found, NULL);
    g_strfreev(record->obstacles);
    record->obstacles = g_strdupv((char **)found->pdata);
}
