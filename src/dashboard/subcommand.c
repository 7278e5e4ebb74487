#include "dashboard/subcommand.h"

#include "base/fd.h"
#include "base/spawn.h"
#include "term/command.h"

#include <poll.h>
#include <sys/syscall.h>

enum {
    ERRANDS_MAX = 16, /* at once */
    REQUEST_MINUTES = 15,
    SAID_BYTES_MAX = 4096,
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
    error_set(error, "there is no `postern` that goes with %s; install Postern again", self);
    return NULL;
}

static bool refuse_as_said(int said_fd, int status, GError **error)
{
    char said[SAID_BYTES_MAX + 1] = "";
    if (pread(said_fd, said, SAID_BYTES_MAX, 0) <= 0)
        return refuse(error, 409, "postern ended with status %d", status);
    /* Less the program's name, and the lines that only say what it was busy with. */
    g_autoptr(GRegex) noise =
        g_regex_new("^postern: (.*\\.\\.\\.\\n)?", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autofree char *words = g_regex_replace_literal(noise, said, -1, 0, "", 0, NULL);
    return refuse(error, 409, "%s", g_strchomp(words ?: said));
}

static bool await(const Local *local, pid_t pid, int said_fd, GError **error)
{
    AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, pid, 0);
    struct pollfd watched[] = {{process, POLLIN}, {local->server.forge.stop_fd, POLLIN}};
    if (process >= 0)
        TEMP_FAILURE_RETRY(poll(watched, G_N_ELEMENTS(watched), REQUEST_MINUTES * 60 * 1000));
    if (!watched[0].revents)
        kill(-pid, SIGKILL);
    int status = spawn_wait(pid);
    if (!watched[0].revents)
        return refuse(error, 503, "postern was interrupted, or took over %d minutes",
                      REQUEST_MINUTES);
    return status == 0 || refuse_as_said(said_fd, status, error);
}

static bool perform(const Local *local, const char *const *words, int in_fd, int out_fd,
                    GError **error)
{
    g_auto(GStrv) argv = command_arguments(local->program, (char **)words);
    AUTO_CLOSE int said_fd = fd_from_bytes(span_of(""), error);
    Spawn spawn = {.argv = (const char *const *)argv,
                   .env = (const char *const *)environ,
                   .fds = (int[]){in_fd, out_fd, said_fd},
                   .fd_count = 3,
                   .own_group = true};
    pid_t pid = said_fd < 0 ? -1 : spawn_start(&spawn, error);
    return pid > 0 ? await(local, pid, said_fd, error) : refuse_as(error, 503) != NULL;
}

bool subcommand_run(Local *local, const char *const *words, int in_fd, int out_fd, GError **error)
{
    bool done = g_atomic_int_add(&local->errands, 1) < ERRANDS_MAX
                    ? perform(local, words, in_fd, out_fd, error)
                    : refuse(error, 503, "%d commands are under way already", ERRANDS_MAX) != NULL;
    g_atomic_int_add(&local->errands, -1);
    return done;
}
