#include "sandbox/limits/cgroup.h"

#include "base/fd.h"
#include "base/file.h"
#include "sandbox/limits/systemd_scope.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#define HIERARCHY "/sys/fs/cgroup"

enum {
    CONTROL_FILE_MAX = 65536,
    CPU_PERIOD_US = 100000,
    PATIENCE_MS = 5000
};

typedef enum {
    PIDS,
    MEMORY,
    CPU,
    CONTROLLER_COUNT
} Controller;

static const char *const controller_names[] = {"pids", "memory", "cpu"};

struct Cgroup {
    char *name;
    bool unified;
    bool systemd_owns;
    char *dirs[CONTROLLER_COUNT]; /* NULL where the controller is not ours */
};

static char *read_control(const char *dir, const char *file)
{
    g_autofree char *path = g_build_filename(dir, file, NULL);
    GString *text = file_read(AT_FDCWD, path, CONTROL_FILE_MAX, NULL);
    return text ? g_strchomp(g_string_free(text, FALSE)) : NULL;
}

static bool set_control(const char *dir, const char *file, uint64_t value, GError **error)
{
    g_autofree char *path = g_build_filename(dir, file, NULL);
    g_autofree char *text = g_strdup_printf("%" PRIu64, value);
    return file_write_control(AT_FDCWD, path, text, error);
}

static bool lists(const char *list, const char *word)
{
    g_auto(GStrv) words = g_strsplit_set(list ?: "", ", ", -1);
    return g_strv_contains((const char *const *)words, word);
}

/* The directory of the cgroup that `membership` (see cgroups(7)) gives for a version 1
 * controller, or for version 2 if `controller` is NULL. */
static char *member_dir(const char *membership, const char *controller)
{
    g_auto(GStrv) lines = g_strsplit(membership ?: "", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) == 3 && !strstr(fields[2], "/..") &&
            (controller ? lists(fields[1], controller) : fields[1][0] == '\0'))
            return g_build_filename(HIERARCHY, controller ?: "", fields[2], NULL);
    }
    return NULL;
}

static char *choose_dir(const Cgroup *cgroup, const char *membership, Controller controller)
{
    const char *name = controller_names[controller];
    g_autofree char *own = member_dir(membership, cgroup->unified ? NULL : name);
    if (!own || access(own, W_OK) < 0)
        return NULL;
    /* Version 2 gives controllers to children only from the root, or from a cgroup that has no
     * process; and we are in ours. */
    g_autofree char *given = cgroup->unified ? read_control(own, "cgroup.subtree_control") : NULL;
    return !cgroup->unified || lists(given, name) ? g_build_filename(own, cgroup->name, NULL)
                                                  : NULL;
}

static uint64_t cpu_quota_us(const Limits *limits)
{
    return limits->millicpus * CPU_PERIOD_US / 1000;
}

static bool set_limit(const Cgroup *cgroup, Controller controller, const Limits *limits)
{
    const char *dir = cgroup->dirs[controller];
    if (controller == PIDS)
        return set_control(dir, "pids.max", limits->pids, NULL);
    if (controller == CPU)
        return set_control(dir, cgroup->unified ? "cpu.max" : "cpu.cfs_quota_us",
                           cpu_quota_us(limits), NULL);

    /* The files for swap exist only where the kernel accounts for it. */
    uint64_t bytes = limits->memory_bytes;
    if (cgroup->unified)
        return set_control(dir, "memory.max", bytes, NULL) &&
               (set_control(dir, "memory.swap.max", 0, NULL) || errno == ENOENT);
    return set_control(dir, "memory.limit_in_bytes", bytes, NULL) &&
           (set_control(dir, "memory.memsw.limit_in_bytes", bytes, NULL) || errno == ENOENT);
}

static bool is_shared(const Cgroup *cgroup, Controller controller)
{
    for (Controller other = 0; other < CONTROLLER_COUNT; other++)
        if (other != controller && g_strcmp0(cgroup->dirs[other], cgroup->dirs[controller]) == 0)
            return true;
    return false;
}

Cgroup *cgroup_create(const Limits *limits, const char *journal, GError **error)
{
    Cgroup *cgroup = g_new0(Cgroup, 1);
    cgroup->name = g_strdup_printf("postern-%d-%" PRIx64, getpid(), (uint64_t)g_get_real_time());
    cgroup->unified = access(HIERARCHY "/cgroup.controllers", F_OK) == 0;
    g_autofree char *membership = read_control("/proc/self", "cgroup");
    g_autoptr(GString) planned = g_string_new(NULL);
    for (Controller i = 0; i < CONTROLLER_COUNT; i++)
        if ((cgroup->dirs[i] = choose_dir(cgroup, membership, i)))
            g_string_append_printf(planned, "%s\n", cgroup->dirs[i]);
    if (planned->len > 0 && !file_replace(journal, span_of_string(planned), false, error)) {
        cgroup_free(cgroup);
        return NULL;
    }

    for (Controller i = 0; i < CONTROLLER_COUNT; i++) {
        if (!cgroup->dirs[i] || ((mkdir(cgroup->dirs[i], 0755) == 0 || errno == EEXIST) &&
                                 set_limit(cgroup, i, limits)))
            continue;
        if (!is_shared(cgroup, i))
            rmdir(cgroup->dirs[i]);
        g_clear_pointer(&cgroup->dirs[i], g_free);
    }
    return cgroup;
}

bool cgroup_join(const Cgroup *cgroup, GError **error)
{
    for (Controller i = 0; i < CONTROLLER_COUNT; i++)
        if (cgroup->dirs[i] &&
            !set_control(cgroup->dirs[i], cgroup->unified ? "cgroup.procs" : "tasks", 0, error))
            return fail_prefix(error, "cannot join a cgroup: ");
    return true;
}

/* The directory of the scope, once systemd has moved the process there. */
static char *await_scope(const char *unit, pid_t pid)
{
    g_autofree char *process = g_strdup_printf("/proc/%d", pid);
    for (int waited_ms = 0; waited_ms < PATIENCE_MS; waited_ms++) {
        g_autofree char *membership = read_control(process, "cgroup");
        g_autofree char *dir = member_dir(membership, NULL);
        if (!dir || g_str_has_suffix(dir, unit))
            return g_steal_pointer(&dir);
        g_usleep(1000);
    }
    return NULL;
}

void cgroup_ask_systemd(Cgroup *cgroup, const Limits *limits, pid_t pid)
{
    g_autofree char *unit = g_strconcat(cgroup->name, ".scope", NULL);
    if (!cgroup->unified || cgroup->dirs[PIDS] || cgroup->dirs[MEMORY] || cgroup->dirs[CPU] ||
        !systemd_scope_start(unit, limits, pid))
        return;
    cgroup->systemd_owns = true;

    /* systemd accepts a limit whose controller it was not given, so each one is read back. */
    g_autofree char *dir = await_scope(unit, pid);
    const char *const files[] = {"pids.max", "memory.max", "cpu.max"};
    const uint64_t wanted[] = {limits->pids, limits->memory_bytes, cpu_quota_us(limits)};
    for (Controller i = 0; dir && i < CONTROLLER_COUNT; i++) {
        g_autofree char *text = read_control(dir, files[i]);
        if (text && g_ascii_isdigit(text[0]) && g_ascii_strtoull(text, NULL, 10) <= wanted[i])
            cgroup->dirs[i] = g_strdup(dir);
    }
}

void cgroup_enforcement(const Cgroup *cgroup, LimitEnforcement *holds)
{
    Enforcement *const slots[] = {&holds->pids, &holds->memory, &holds->cpus};
    for (Controller i = 0; i < CONTROLLER_COUNT; i++)
        if (cgroup->dirs[i])
            *slots[i] = LIMIT_ENFORCED;
}

static bool has_counted(const char *dir, const char *file, const char *key)
{
    g_autofree char *text = dir ? read_control(dir, file) : NULL;
    const char *entry = text ? strstr(text, key) : NULL;
    return entry && entry[strlen(key)] != '0';
}

bool cgroup_ran_out_of_memory(const Cgroup *cgroup)
{
    return has_counted(cgroup->dirs[MEMORY],
                       cgroup->unified ? "memory.events" : "memory.oom_control", "oom_kill ");
}

bool cgroup_ran_out_of_pids(const Cgroup *cgroup)
{
    return has_counted(cgroup->dirs[PIDS], "pids.events", "max ");
}

void cgroup_free(Cgroup *cgroup)
{
    if (!cgroup)
        return;
    for (Controller i = 0; i < CONTROLLER_COUNT; i++) {
        if (cgroup->dirs[i] && !cgroup->systemd_owns)
            rmdir(cgroup->dirs[i]);
        g_free(cgroup->dirs[i]);
    }
    g_free(cgroup->name);
    g_free(cgroup);
}

bool cgroup_remove_listed(const char *journal, GError **error)
{
    g_autofree char *listed = read_control(journal, NULL);
    g_auto(GStrv) dirs = g_strsplit(listed ?: "", "\n", -1);
    int waited_ms = 0;
    for (char **dir = dirs; *dir; dir++) {
        while (rmdir(*dir) < 0 && errno != ENOENT) {
            if (errno != EBUSY || waited_ms++ == PATIENCE_MS)
                return fail_errno(error, "cannot remove the cgroup %s", *dir);
            g_usleep(1000);
        }
    }
    return true;
}
