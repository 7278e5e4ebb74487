#include "sandbox/job.h"

#include "base/fd.h"
#include "base/spawn.h"
#include "base/tree.h"
#include "sandbox/mounts/system_root.h"
#include "sandbox/mounts/toolchains.h"
#include "sandbox/sandbox.h"

#include <fcntl.h>
#include <poll.h>

enum {
    COMPLAINT_MAX = 2000
};

static char **make_env(const SandboxJob *job, MountPlan *plan)
{
    /* The user's git, which may be newer than the system's. */
    toolchains_expose_program(plan, "git");
    g_autofree char *git = g_find_program_in_path("git");
    g_autofree char *git_dir = g_path_get_dirname(git ?: "/usr/bin/git");
    const Mount *cover = mount_plan_cover(plan, git_dir);
    bool trusted = !cover || (cover->kind != MOUNT_WRITABLE && cover->kind != MOUNT_OVERLAY);
    g_autofree char *path = g_strconcat(trusted ? git_dir : "/usr/bin", ":" SYSTEM_PATH, NULL);

    char **env = job->env ? g_strdupv((char **)job->env) : NULL;
    env = g_environ_setenv(env, "PATH", path, FALSE);
    return g_environ_setenv(env, "HOME", "/tmp", FALSE);
}

static bool finish(Sandbox *sandbox, const char *name, int complaint_fd, GError **error)
{
    for (SandboxEvent event = SANDBOX_STOPPED; event != SANDBOX_ENDED;) {
        struct pollfd ready = {.fd = sandbox_fd(sandbox), .events = POLLIN};
        if (poll(&ready, 1, SANDBOX_CHECK_MS) > 0) {
            if ((event = sandbox_next_event(sandbox, error)) == SANDBOX_FAILED)
                return false;
            continue;
        }
        ReachedLimit reached = sandbox_check(sandbox);
        if (reached != REACHED_NONE)
            return fail(error, "%s went over its %s limit", name, reached_limit_name(reached));
    }
    int status = sandbox_wait(sandbox);
    if (status == 0)
        return true;
    char complaint[COMPLAINT_MAX + 1] = "";
    if (pread(complaint_fd, complaint, COMPLAINT_MAX, 0) <= 0)
        return fail_exit(error, name, status);
    return fail_as(error_code_of_stderr(complaint), error, "%s", g_strchomp(complaint));
}

bool sandbox_job_run(const SandboxJob *job, GError **error)
{
    g_autoptr(MountPlan) plan = system_root_plan("/tmp");
    if (job->mounts)
        mount_plan_extend(plan, job->mounts);
    g_auto(GStrv) env = make_env(job, plan);

    AUTO_CLOSE int complaint_fd = fd_from_bytes(span_of(""), error);
    if (complaint_fd < 0)
        return false;
    int fds[SPAWN_FDS_MAX] = {-1, -1, -1};
    for (size_t i = 0; i < job->fd_count; i++)
        fds[i] = job->fds[i];
    if (fds[STDERR_FILENO] < 0)
        fds[STDERR_FILENO] = complaint_fd;

    SandboxSpec spec = {.identity = job->identity,
                        .limits = job->limits,
                        .written_dirs = job->written_dirs,
                        .mounts = plan,
                        .argv = job->argv,
                        .env = (const char *const *)env,
                        .cwd = job->cwd ?: "/",
                        .fds = fds,
                        .fd_count = MAX(job->fd_count, 3)};
    g_autoptr(Sandbox) sandbox = sandbox_create(&spec, error);
    return sandbox && sandbox_start(sandbox, error) &&
           finish(sandbox, job->argv[0], complaint_fd, error);
}

bool sandbox_probe_limits(const Identity *identity, const Limits *limits, LimitEnforcement *holds,
                          GError **error)
{
    g_autofree char *dir = g_dir_make_tmp("postern-XXXXXX", error);
    if (!dir)
        return false;
    g_autofree char *journal = g_build_filename(dir, "cgroups", NULL);
    g_autoptr(MountPlan) plan = system_root_plan("/tmp");
    SandboxSpec spec = {.identity = identity,
                        .limits = limits,
                        .cgroup_journal = journal,
                        .written_dirs = (const char *const[]){dir, NULL},
                        .mounts = plan,
                        .argv = (const char *const[]){"true", NULL},
                        .env = (const char *const[]){NULL},
                        .cwd = "/"};
    g_autoptr(Sandbox) sandbox = sandbox_create(&spec, error);
    if (sandbox)
        *holds = sandbox_enforcement(sandbox);
    tree_remove(AT_FDCWD, dir, NULL);
    return sandbox != NULL;
}
