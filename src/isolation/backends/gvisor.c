#include "isolation/backends/gvisor.h"

#include "base/file.h"
#include "base/json.h"
#include "base/spawn.h"

#include <inttypes.h>

#define BUNDLE "/tmp"

/* What runsc may use, beyond the run's limits. */
#define RUNSC_BYTES (48ULL << 20)
#define RUNSC_TASKS 256

bool gvisor_find_requirements(const Isolation *isolation G_GNUC_UNUSED, Requirements *needs,
                              GError **error)
{
    return requirements_add_program(needs, &(Program){"runsc", "runsc"}, error);
}

bool gvisor_prepare(const BackendRequest *request G_GNUC_UNUSED,
                    const Requirements *needs G_GNUC_UNUSED, OuterSandbox *outer,
                    GError **error G_GNUC_UNUSED)
{
    outer->limits.memory_bytes += RUNSC_BYTES;
    /* gVisor has two threads on the host for each one that it runs. */
    outer->limits.pids = RUNSC_TASKS + 2 * outer->limits.pids;
    return true;
}

/* Only the tmpfs mounts are listed, since runsc always makes /proc, /dev and /sys. */
static json_t *describe_mounts(const MountPlan *plan)
{
    json_t *mounts = json_array();
    for (guint i = 0; i < plan->len; i++) {
        const Mount *mount = plan->pdata[i];
        g_autofree char *size = g_strdup_printf("size=%" PRIu64, mount->size_bytes);
        if (mount->kind == MOUNT_TMPFS)
            json_array_append_new(mounts, json_pack("{s:s, s:s, s:s, s:[s, s]}", "destination",
                                                    mount->target, "type", "tmpfs", "source",
                                                    "tmpfs", "options", "mode=755", size));
    }
    return mounts;
}

/* See the OCI runtime specification. */
static json_t *describe_container(const MachineSpec *spec)
{
    g_autoptr(json_t) needed =
        json_pack("[s, s, s, s, s, s, s]", "CAP_DAC_OVERRIDE", "CAP_SYS_ADMIN", "CAP_NET_ADMIN",
                  "CAP_NET_BIND_SERVICE", "CAP_SETUID", "CAP_SETGID", "CAP_KILL");
    json_t *process =
        json_pack("{s:[s, s], s:s, s:{s:i, s:i}, s:{s:O, s:O, s:O}}", "args", MACHINE_GUEST,
                  "--gvisor", "cwd", "/", "user", "uid", 0, "gid", 0, "capabilities", "bounding",
                  needed, "effective", needed, "permitted", needed);
    return json_pack("{s:s, s:s, s:{s:s}, s:o, s:o}", "ociVersion", "1.0.0", "hostname", "postern",
                     "root", "path", MACHINE_SHARE, "process", process, "mounts",
                     describe_mounts(spec->mounts));
}

bool gvisor_start(const Machine *machine, GError **error)
{
    g_autoptr(json_t) container = describe_container(machine->spec);
    g_autofree char *text = json_print(container, false);
    /* Access is shared, so that a thread's changes can be read while it lives. */
    const char *argv[] = {machine->spec->programs[0],
                          ("--root=" BUNDLE "/state"),
                          "--rootless",
                          "--network=none",
                          "--ignore-cgroups",
                          "--file-access=shared",
                          "--overlay2=none",
                          "run",
                          ("--bundle=" BUNDLE),
                          "postern",
                          NULL};
    const int fds[] = {machine->transport, machine->console, machine->console};
    return file_replace(BUNDLE "/config.json", span_of(text), false, error) &&
           spawn_start(&(Spawn){argv, .fds = fds, .fd_count = 3}, error) > 0;
}
