#include "base/spawn.h"

#include "base/fd.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

bool spawn_arrange(const int *fds, size_t fd_count, int *keep)
{
    g_assert(fd_count <= SPAWN_FDS_MAX);
    int count = MAX((int)fd_count, 3);
    int lifted[SPAWN_FDS_MAX];

    /* Lifted above the targets first, so that no move overwrites a later source. */
    *keep = fcntl(*keep, F_DUPFD_CLOEXEC, count);
    for (int i = 0; i < count; i++) {
        int fd = i < (int)fd_count && fds[i] >= 0 ? fds[i] : open("/dev/null", O_RDWR | O_CLOEXEC);
        lifted[i] = fcntl(fd, F_DUPFD_CLOEXEC, count);
    }
    for (int i = 0; i < count; i++)
        if (dup2(lifted[i], i) < 0)
            return false;
    if (close_range((unsigned)count, INT_MAX, CLOSE_RANGE_CLOEXEC) < 0)
        return false;

    for (int number = 1; number < NSIG; number++)
        (void)signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    return sigprocmask(SIG_SETMASK, &none, NULL) == 0;
}

G_GNUC_NORETURN static void become(const Spawn *spawn, pid_t parent, int report_fd)
{
    static const char *const no_env[] = {NULL};
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
        (!spawn->own_group || setpgid(0, 0) == 0) && (!spawn->cwd || chdir(spawn->cwd) == 0) &&
        spawn_arrange(spawn->fds, spawn->fd_count, &report_fd) &&
        (!spawn->cleans_up || prctl(PR_SET_PDEATHSIG, SIGTERM) == 0))
        execvpe(spawn->argv[0], (char **)spawn->argv, (char **)(spawn->env ? spawn->env : no_env));
    int cause = errno;
    _exit(write(report_fd, &cause, sizeof cause) < 0 ? 126 : 127);
}

pid_t spawn_start(const Spawn *spawn, GError **error)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) < 0) {
        error_set_errno(error, "cannot start %s", spawn->argv[0]);
        return -1;
    }
    AUTO_CLOSE int report_fd = report[0];
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid == 0)
        become(spawn, parent, report[1]);
    int cause = errno;
    close(report[1]);

    if (pid > 0) {
        if (TEMP_FAILURE_RETRY(read(report_fd, &cause, sizeof cause)) == 0)
            return pid;
        spawn_wait(pid);
    }
    errno = cause;
    if (spawn->cwd)
        error_set_errno(error, "cannot start %s in %s", spawn->argv[0], spawn->cwd);
    else
        error_set_errno(error, "cannot start %s", spawn->argv[0]);
    return -1;
}

int spawn_wait(pid_t pid)
{
    int status = 0;
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
        return 128 + SIGKILL;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

char *spawn_helper_path(const char *name, GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return NULL;
    g_autofree char *dir = g_path_get_dirname(self);
    g_autofree char *beside = g_build_filename(dir, name, NULL);
    if (access(beside, X_OK) == 0)
        return g_steal_pointer(&beside);
    g_autofree char *relative = g_build_filename("..", "libexec", "postern", name, NULL);
    g_autofree char *installed = g_canonicalize_filename(relative, dir);
    if (access(installed, X_OK) == 0)
        return g_steal_pointer(&installed);
    error_set(error, "%s is neither at %s nor at %s; install Postern again", name, beside,
              installed);
    return NULL;
}
