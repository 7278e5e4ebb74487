#include "isolation/guest/guest_limits.h"

#include "base/fd.h"
#include "base/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mount.h>
#include <sys/stat.h>

#define PLACE "/sys/fs/cgroup"

static bool set_number(int cgroup, const char *name, uint64_t number, GError **error)
{
    g_autofree char *text = g_strdup_printf("%" PRIu64, number);
    return file_write_control(cgroup, name, text, error);
}

/* gVisor has the first version of cgroups, and counts no memory. */
int guest_limits_make(const Limits *limits, bool is_vm, GError **error)
{
    AUTO_CLOSE int top =
        mount("none", PLACE, is_vm ? "cgroup2" : "cgroup", 0, is_vm ? "" : "pids") < 0
            ? -1
            : open(PLACE, O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int cgroup =
        top < 0 || mkdirat(top, "run", 0755) < 0 ? -1 : openat(top, "run", O_DIRECTORY | O_CLOEXEC);
    if (cgroup < 0 || umount2(PLACE, MNT_DETACH) < 0) {
        error_set_errno(error, "cannot make a cgroup in the guest");
        return -1;
    }
    return (!is_vm || (file_write_control(top, "cgroup.subtree_control", "+memory +pids", error) &&
                       set_number(cgroup, "memory.max", limits->memory_bytes, error))) &&
                   set_number(cgroup, "pids.max", limits->pids, error)
               ? take_fd(&cgroup)
               : -1;
}

bool guest_limits_join(int cgroup, GError **error)
{
    return file_write_control(cgroup, "cgroup.procs", "0", error);
}

static bool has_counted(int cgroup, const char *name, const char *line)
{
    g_autoptr(GString) text = file_read(cgroup, name, 4096, NULL);
    const char *found = text ? strstr(text->str, line) : NULL;
    return found && found[strlen(line)] != '0';
}

ReachedLimit guest_limits_reached(int cgroup)
{
    return has_counted(cgroup, "memory.events", "oom_kill ") ? REACHED_MEMORY
           : has_counted(cgroup, "pids.events", "max ")      ? REACHED_PIDS
                                                             : REACHED_NONE;
}
