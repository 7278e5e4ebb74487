#include "sandbox/confine/filter.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

extern const struct sock_fprog reader_filter;

static int open_a_file(void)
{
    return open("/dev/null", O_RDONLY | O_CLOEXEC);
}

static int make_a_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
}

static int send_a_signal(void)
{
    return kill(getpid(), 0);
}

static int write_elsewhere(void)
{
    return (int)write(STDERR_FILENO, "", 0);
}

static int execute(void)
{
    return execve("/bin/true", (char *[]){"true", NULL}, NULL);
}

static bool is_refused(int (*attempt)(void), bool confined)
{
    pid_t child = fork();
    if (child == 0) {
        if (confined && !filter_load(&reader_filter, NULL))
            _exit(2);
        _exit(attempt() < 0 && errno == EPERM);
    }
    int status = 0;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    g_assert_true(WIFEXITED(status) && WEXITSTATUS(status) < 2);
    return WEXITSTATUS(status) == 1;
}

static void test_only_computes(void)
{
    int (*const attempts[])(void) = {open_a_file, make_a_socket, send_a_signal, write_elsewhere,
                                     execute};
    for (size_t i = 0; i < G_N_ELEMENTS(attempts); i++) {
        g_assert_true(is_refused(attempts[i], true));
        g_assert_false(is_refused(attempts[i], false));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/reader/only-computes", test_only_computes);
    return g_test_run();
}
