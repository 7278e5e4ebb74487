#include "term/pager.h"

#include "base/fd.h"
#include "base/spawn.h"
#include "term/print.h"

#include <signal.h>

/* The shell's exit statuses for a command that it could not start. */
enum {
    NOT_EXECUTABLE = 126,
    NOT_FOUND = 127,
};

static bool run_pager(const char *pager, int text_fd)
{
    g_auto(GStrv) env = g_environ_setenv(g_get_environ(), "LESS", "FRX", FALSE);
    Spawn spawn = {.argv = (const char *const[]){"/bin/sh", "-c", pager, NULL},
                   .env = (const char *const *)env,
                   .fds = (int[]){text_fd, STDOUT_FILENO, STDERR_FILENO},
                   .fd_count = 3};
    /* In a pager, Ctrl-C ends a search. */
    sighandler_t before = signal(SIGINT, SIG_IGN);
    pid_t pid = spawn_start(&spawn, NULL);
    int status = pid < 0 ? NOT_FOUND : spawn_wait(pid);
    (void)signal(SIGINT, before);
    return status != NOT_EXECUTABLE && status != NOT_FOUND;
}

static const char *choose_pager(void)
{
    const char *chosen = g_getenv("PAGER");
    g_autofree char *less = chosen ? NULL : g_find_program_in_path("less");
    return less ? "exec less" : chosen && *chosen ? chosen : NULL;
}

void pager_show(void (*print)(FILE *stream, const void *data), const void *data)
{
    const char *pager = isatty(STDOUT_FILENO) ? choose_pager() : NULL;
    int fd = pager ? fd_from_bytes(span_of(""), NULL) : -1;
    FILE *text = fd < 0 ? NULL : fdopen(fd, "w");
    bool is_shown = false;
    if (text) {
        term_stand_in_for_stdout(text);
        print(text, data);
        term_stand_in_for_stdout(NULL);
        is_shown = fflush(text) == 0 && lseek(fd, 0, SEEK_SET) == 0 && run_pager(pager, fd);
        (void)fclose(text);
    } else {
        close_fd(&fd);
    }
    if (!is_shown)
        print(stdout, data);
}
