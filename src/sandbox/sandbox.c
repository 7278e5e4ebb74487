#include "sandbox/sandbox.h"

#include "base/channel.h"
#include "base/fd.h"
#include "base/spawn.h"
#include "sandbox/child_setup.h"
#include "sandbox/late_port.h"
#include "sandbox/limits/disk_watch.h"
#include "sandbox/limits/memory_watch.h"
#include "sandbox/mounts/mount_removal.h"
#include "sandbox/mounts/tmpfs_roots.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

enum {
    ROOM_WAIT_MS = 1000
};

struct Sandbox {
    Limits limits;
    LimitEnforcement holds;
    pid_t init; /* 0 once reaped */
    bool has_guest;
    int status;
    int channel;
    int terminal;
    int removals_fd;
    MountRemoval *removal;
    GArray *ports;
    GArray *tmpfs;
    int work_tree;
    const char *full_tmpfs; /* a path in `tmpfs` */
    Cgroup *cgroup;
    MemoryWatch *memory;
    DiskWatch *disk;
    gint64 started_us;
    uint64_t earlier_ms; /* of the time limit, used by earlier sandboxes of a thread */
    ReachedLimit kernel_limit;
    ReachedLimit guest_limit;
};

static bool clone_init(Sandbox *sandbox, const SandboxSpec *spec, GError **error)
{
    g_autofree char *init_path = spawn_helper_path(spec->init ?: SANDBOX_INIT, error);
    if (!init_path)
        return false;
    AUTO_CLOSE int init_fd = open(init_path, O_PATH | O_CLOEXEC);
    if (init_fd < 0)
        return fail_errno(error, "cannot open %s", init_path);
    AUTO_CLOSE int theirs = -1;
    if (!channel_pair(&sandbox->channel, &theirs, error))
        return false;

    unsigned long flags = CLONE_NEWNS | CLONE_NEWPID;
    if (!spec->is_unconfined)
        flags |= CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS;
    if (!identity_is_privileged(spec->identity))
        flags |= CLONE_NEWUSER;
    pid_t pid = (pid_t)syscall(SYS_clone, flags | SIGCHLD, NULL, NULL, NULL, NULL);
    if (pid < 0)
        return fail_errno(error, "cannot make the sandbox's namespaces");
    if (pid == 0) {
        close(sandbox->channel);
        child_setup_run(spec, sandbox->cgroup, theirs, init_fd);
    }
    sandbox->init = pid;
    return true;
}

/* Decides how each limit is enforced, and returns the "proceed" message that tells the child its
 * part in that. */
static json_t *plan_limits(Sandbox *sandbox, const SandboxSpec *spec)
{
    LimitEnforcement *holds = &sandbox->holds;
    if (sandbox->cgroup) {
        cgroup_ask_systemd(sandbox->cgroup, spec->limits, sandbox->init);
        cgroup_enforcement(sandbox->cgroup, holds);
    }
    bool limit_pids = holds->pids == LIMIT_NONE;
    holds->pids = LIMIT_ENFORCED;
    holds->memory = MAX(holds->memory, LIMIT_WATCHED);
    holds->disk = spec->written_dirs ? LIMIT_WATCHED : LIMIT_NONE;
    holds->timeout = spec->limits->timeout_ms ? LIMIT_ENFORCED : LIMIT_NONE;

    /* Programs count the CPUs that they may run on, so those are chosen even if a cgroup holds the
     * limit. Without one the choice is the limit, and only whole CPUs can be withheld. */
    uint64_t millicpus = spec->limits->millicpus;
    bool has_all = millicpus / 1000 >= (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
    uint64_t pin_cpus = has_all ? 0 : (millicpus + 999) / 1000;
    bool lock_cpus = !has_all && holds->cpus == LIMIT_NONE;
    if (has_all || millicpus % 1000 == 0)
        holds->cpus = LIMIT_ENFORCED;
    return json_pack("{s:s, s:b, s:i, s:b}", "type", "proceed", "limit_pids", limit_pids,
                     "pin_cpus", (int)pin_cpus, "lock_cpus", lock_cpus);
}

/* Answers the child's messages (see child_setup.h) until init says that it is ready. */
static bool await_init(Sandbox *sandbox, const SandboxSpec *spec, int *root, GError **error)
{
    for (;;) {
        int fd = -1;
        g_autoptr(json_t) message = channel_receive(sandbox->channel, &fd, error);
        if (!message || channel_message_is(message, "ready"))
            return message != NULL;
        if (channel_message_is(message, "port"))
            g_array_append_val(sandbox->ports, fd);
        else if (channel_message_is(message, "terminal"))
            sandbox->terminal = fd;
        else if (channel_message_is(message, "root"))
            *root = fd;
        else if (channel_message_is(message, "removals"))
            sandbox->removals_fd = fd;
        else if (!identity_map_child(spec->identity, sandbox->init, spec->is_unconfined,
                                     spec->group, error) ||
                 !channel_send(sandbox->channel, json_pack("{s:s}", "type", "proceed"), -1, error))
            return false;
    }
}

static bool build(Sandbox *sandbox, const SandboxSpec *spec, GError **error)
{
    if (spec->cgroup_journal &&
        !(sandbox->cgroup = cgroup_create(spec->limits, spec->cgroup_journal, error)))
        return false;
    AUTO_CLOSE int root = -1;
    const char *top = spec->tmpfs_top ?: sandbox->has_guest ? NULL : "";
    if (!clone_init(sandbox, spec, error) ||
        (!identity_is_privileged(spec->identity) &&
         !identity_map_child(spec->identity, sandbox->init, spec->is_unconfined, spec->group,
                             error)) ||
        !channel_send(sandbox->channel, plan_limits(sandbox, spec), -1, error) ||
        !await_init(sandbox, spec, &root, error) ||
        (sandbox->removals_fd >= 0 && !(sandbox->removal = mount_removal_start(
                                            sandbox->removals_fd, root, spec->mounts, error))) ||
        (top && !(sandbox->tmpfs = tmpfs_roots_open(root, spec->mounts, top, error))))
        return false;
    g_autofree char *tree = spec->work_tree ? g_strconcat(top, spec->work_tree, NULL) : NULL;
    if (tree &&
        (sandbox->work_tree = open_beneath(root, tree + 1, O_PATH | O_DIRECTORY, error)) < 0)
        return false;
    return sandbox->holds.memory == LIMIT_ENFORCED ||
           ((sandbox->memory = memory_watch_new(root, spec->mounts, error)) &&
            (!sandbox->has_guest || memory_watch_add_files(sandbox->memory, error)));
}

Sandbox *sandbox_create(const SandboxSpec *spec, GError **error)
{
    g_autoptr(Sandbox) sandbox = g_new(Sandbox, 1);
    *sandbox = (Sandbox){.limits = *spec->limits,
                         .has_guest = spec->init != NULL,
                         .channel = -1,
                         .terminal = -1,
                         .work_tree = -1,
                         .removals_fd = -1,
                         .ports = g_array_new(FALSE, FALSE, sizeof(int))};
    g_autoptr(GError) cause = NULL;
    if (!build(sandbox, spec, &cause)) {
        g_set_error(error, POSTERN_ERROR, cause->code,
                    "cannot build the sandbox: %s\n`postern doctor` shows what this machine lacks, "
                    "and how to fix it",
                    cause->message);
        return NULL;
    }
    if (spec->written_dirs &&
        !(sandbox->disk = disk_watch_new(spec->written_dirs, spec->limits->disk_bytes, error)))
        return NULL;
    return g_steal_pointer(&sandbox);
}

void sandbox_free(Sandbox *sandbox)
{
    if (!sandbox)
        return;
    sandbox_signal(sandbox, SIGKILL);
    sandbox_wait(sandbox);
    close_fd(&sandbox->channel);
    close_fd(&sandbox->terminal);
    close_fd(&sandbox->work_tree);
    mount_removal_free(sandbox->removal);
    close_fd(&sandbox->removals_fd);
    for (guint i = 0; i < sandbox->ports->len; i++)
        close_fd(&g_array_index(sandbox->ports, int, i));
    g_array_unref(sandbox->ports);
    g_clear_pointer(&sandbox->tmpfs, g_array_unref);
    cgroup_free(sandbox->cgroup);
    memory_watch_free(sandbox->memory);
    disk_watch_free(sandbox->disk);
    g_free(sandbox);
}

LimitEnforcement sandbox_enforcement(const Sandbox *sandbox)
{
    return sandbox->holds;
}

int sandbox_work_tree(const Sandbox *sandbox)
{
    return sandbox->work_tree;
}

GArray *sandbox_tmpfs(const Sandbox *sandbox)
{
    return sandbox->tmpfs;
}

int sandbox_take_port(Sandbox *sandbox, size_t index)
{
    return take_fd(&g_array_index(sandbox->ports, int, index));
}

int sandbox_listen(const Sandbox *sandbox, const LoopbackPort *port, GError **error)
{
    return late_port_listen(sandbox->init, port, error);
}

int sandbox_take_terminal(Sandbox *sandbox)
{
    return take_fd(&sandbox->terminal);
}

bool sandbox_open_channel(Sandbox *sandbox, int *channel, GError **error)
{
    /* A guest need not read, and no limit is watched while we wait for it. */
    if (poll(&(struct pollfd){sandbox->channel, POLLOUT}, 1, ROOM_WAIT_MS) != 1)
        return fail(error, "the sandbox does not answer requests; it may be overloaded");
    AUTO_CLOSE int theirs = -1;
    return channel_pair(channel, &theirs, error) &&
           channel_send(sandbox->channel, json_pack("{s:s}", "type", "channel"), theirs, error);
}

ReachedLimit sandbox_carry_over(Sandbox *sandbox, uint64_t earlier_ms, int64_t *since_ns)
{
    sandbox->earlier_ms = earlier_ms;
    if (sandbox->limits.timeout_ms && earlier_ms >= sandbox->limits.timeout_ms)
        return REACHED_TIME;
    if (*since_ns == 0) {
        *since_ns = disk_watch_since_ns(sandbox->disk);
        return REACHED_NONE;
    }
    disk_watch_backdate(sandbox->disk, *since_ns);
    return disk_watch_check(sandbox->disk) == DISK_OVER_LIMIT ? REACHED_DISK : REACHED_NONE;
}

bool sandbox_start(Sandbox *sandbox, GError **error)
{
    sandbox->started_us = g_get_monotonic_time();
    return channel_send(sandbox->channel, json_pack("{s:s}", "type", "start"), -1, error);
}

int sandbox_fd(const Sandbox *sandbox)
{
    return sandbox->channel;
}

/* Called at each check and at the first sign of the end, because systemd removes an empty scope,
 * and its counters with it. */
static void note_kernel_limit(Sandbox *sandbox)
{
    if (!sandbox->cgroup || sandbox->kernel_limit == REACHED_MEMORY)
        return;
    if (cgroup_ran_out_of_memory(sandbox->cgroup))
        sandbox->kernel_limit = REACHED_MEMORY;
    else if (cgroup_ran_out_of_pids(sandbox->cgroup))
        sandbox->kernel_limit = REACHED_PIDS;
}

SandboxEvent sandbox_next_event(Sandbox *sandbox, GError **error)
{
    GError *cause = NULL;
    g_autoptr(json_t) message = channel_receive(sandbox->channel, NULL, &cause);
    /* A guest may report the limit that its own kernel enforced. That only explains the exit
     * status. */
    for (ReachedLimit reached = REACHED_MEMORY; reached <= REACHED_PIDS; reached++)
        if (channel_message_is(message, reached_limit_name(reached)))
            sandbox->guest_limit = reached;
    if (message)
        return channel_message_is(message, "stopped") ? SANDBOX_STOPPED : SANDBOX_GOES_ON;
    note_kernel_limit(sandbox);
    bool ended = channel_error_is_close(cause);
    /* When the host kills a part of the machine at a limit, postern-vm-host reports an error, which
     * is really a normal end. But a guest can forge that error and go on running, while we wait for
     * its end and watch no limit. So it is killed first. */
    if (!ended && sandbox->has_guest && sandbox->kernel_limit != REACHED_NONE) {
        sandbox_signal(sandbox, SIGKILL);
        ended = true;
    }
    g_propagate_error(ended ? NULL : error, cause);
    return ended ? SANDBOX_ENDED : SANDBOX_FAILED;
}

void sandbox_signal(const Sandbox *sandbox, int signal_number)
{
    if (sandbox->init > 0)
        kill(sandbox->init, signal_number);
}

static void note_full_tmpfs(Sandbox *sandbox)
{
    for (guint i = 0; sandbox->tmpfs && !sandbox->full_tmpfs && i < sandbox->tmpfs->len; i++) {
        const TmpfsRoot *root = &g_array_index(sandbox->tmpfs, TmpfsRoot, i);
        struct statvfs info;
        if (fstatvfs(root->fd, &info) == 0 && info.f_bavail == 0)
            sandbox->full_tmpfs = root->path;
    }
}

const char *sandbox_full_tmpfs(const Sandbox *sandbox)
{
    return sandbox->full_tmpfs;
}

ReachedLimit sandbox_check(Sandbox *sandbox)
{
    note_full_tmpfs(sandbox);
    const Limits *limits = &sandbox->limits;
    bool running = sandbox->init > 0;
    if (running)
        note_kernel_limit(sandbox);
    if (running && sandbox->memory && memory_watch_exceeds(sandbox->memory, limits->memory_bytes))
        return REACHED_MEMORY;
    DiskState disk = sandbox->disk ? disk_watch_check(sandbox->disk) : DISK_FINE;
    if (disk != DISK_FINE)
        return disk == DISK_OVER_LIMIT ? REACHED_DISK : REACHED_FREE_SPACE;
    uint64_t elapsed_ms =
        sandbox->earlier_ms + (uint64_t)(g_get_monotonic_time() - sandbox->started_us) / 1000;
    return running && limits->timeout_ms && elapsed_ms >= limits->timeout_ms ? REACHED_TIME
                                                                             : REACHED_NONE;
}

int sandbox_wait(Sandbox *sandbox)
{
    /* The kernel reaps a PID namespace's init only after all of its other processes. */
    if (sandbox->init > 0)
        sandbox->status = spawn_wait(sandbox->init);
    sandbox->init = 0;
    return sandbox->status;
}

ReachedLimit sandbox_kernel_limit(const Sandbox *sandbox)
{
    return sandbox->kernel_limit ?: sandbox->guest_limit;
}

const char *reached_limit_name(ReachedLimit reached)
{
    static const char *const names[] = {NULL, "time", "memory", "pids", "disk", "free_space"};
    return names[reached];
}
