#include "dashboard/subcommand.h"

#include "base/fd.h"
#include "base/spawn.h"
#include "term/command.h"
#include "term/print.h"

#include <poll.h>
#include <sys/syscall.h>

enum {
    COMMANDS_MAX = 16, /* at once */
    REQUEST_MINUTES = 15,
    STDERR_BYTES_MAX = 4096,
};

char *subcommand_find_program(GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return NULL;
    static const char *const places[] = {"../postern", "../../../bin/postern"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_canonicalize_filename(places[i], self);
        if (access(path, X_OK) == 0)
            return g_steal_pointer(&path);
    }
    error_set(error,
              "cannot find the `postern` program that was installed with %s; install Postern again",
              self);
    return NULL;
}

static bool refuse_with_stderr(int stderr_fd, int status, GError **error)
{
    char printed[STDERR_BYTES_MAX + 1] = "";
    if (pread(stderr_fd, printed, STDERR_BYTES_MAX, 0) <= 0)
        return refuse(error, 409,
                      "the `postern` command failed with exit status %d, and gave no reason",
                      status);
    g_autoptr(GRegex) prefix =
        g_regex_new("^" TERM_PREFIX, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autofree char *words = g_regex_replace_literal(prefix, printed, -1, 0, "", 0, NULL);
    return refuse(error, 409, "%s", g_strchomp(words ?: printed));
}

static bool wait_for_exit(const Local *local, pid_t pid, int stderr_fd, GError **error)
{
    AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, pid, 0);
    struct pollfd watched[] = {{process, POLLIN}, {local->server.forge.stop_fd, POLLIN}};
    if (process >= 0)
        TEMP_FAILURE_RETRY(poll(watched, G_N_ELEMENTS(watched), REQUEST_MINUTES * 60 * 1000));
    if (!watched[0].revents)
        kill(-pid, SIGKILL);
    int status = spawn_wait(pid);
    if (!watched[0].revents)
        return refuse(error, 503,
                      "the `postern` command was stopped, because the dashboard is closing or the "
                      "command took over %d minutes",
                      REQUEST_MINUTES);
    return status == 0 || refuse_with_stderr(stderr_fd, status, error);
}

static bool start_and_wait(const Local *local, const char *const *words, int in_fd, int out_fd,
                           GError **error)
{
    g_auto(GStrv) argv = command_arguments(local->program, (char **)words);
    AUTO_CLOSE int stderr_fd = fd_from_bytes(span_of(""), error);
    g_auto(GStrv) env = g_environ_setenv(g_get_environ(), TERM_NO_PROGRESS_VARIABLE, "1", TRUE);
    Spawn spawn = {.argv = (const char *const *)argv,
                   .env = (const char *const *)env,
                   .fds = (int[]){in_fd, out_fd, stderr_fd},
                   .fd_count = 3,
                   .own_group = true};
    pid_t pid = stderr_fd < 0 ? -1 : spawn_start(&spawn, error);
    return pid > 0 ? wait_for_exit(local, pid, stderr_fd, error) : refuse_as(error, 503) != NULL;
}

bool subcommand_run(Local *local, const char *const *words, int in_fd, int out_fd, GError **error)
{
    bool done = g_atomic_int_add(&local->running_commands, 1) < COMMANDS_MAX
                    ? start_and_wait(local, words, in_fd, out_fd, error)
                    : refuse(error, 503,
                             "the dashboard is already running %d commands, which is its limit; "
                             "try again in a moment",
                             COMMANDS_MAX) != NULL;
    g_atomic_int_add(&local->running_commands, -1);
    return done;
}
