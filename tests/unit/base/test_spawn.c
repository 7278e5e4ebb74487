#include "base/fd.h"
#include "base/spawn.h"
#include "rows.h"

#include <signal.h>

typedef struct {
    const char *name;
    const char *script;
    const char *out;
    int status;
    const char *cwd;
    bool own_group;
} Row;

#define LEADS_GROUP "read pid _ _ _ group _ </proc/$$/stat; test $pid = $group"

static const Row rows[] = {
    {"status", "exit 7", "", 7},
    {"signal", "kill -KILL $$", "", 128 + SIGKILL},
    {"only-named-variables", "echo $NAMED,$OURS", "yes,\n"},
    {"only-named-descriptors", "ls /proc/$$/fd; exit", "0\n1\n2\n"},
    {"absent-descriptors-are-null", "readlink /proc/$$/fd/[02]", "/dev/null\n/dev/null\n"},
    {"ignored-signal-is-reset", "kill -PIPE $$", "", 128 + SIGPIPE},
    {"any-ignored-signal-is-reset", "kill -TERM $$", "", 128 + SIGTERM},
    {"no-signal-is-blocked", "exec grep -c '^SigBlk:.0*$' /proc/self/status", "1\n"},
    {"directory", "pwd", "/usr\n", 0, "/usr"},
    {"our-group", LEADS_GROUP, "", 1},
    {"own-group", LEADS_GROUP, "", 0, NULL, true},
};

static char *content_of(int fd)
{
    lseek(fd, 0, SEEK_SET);
    return g_string_free(fd_read_all(fd, 1000, NULL), FALSE);
}

static void check_row(const void *data)
{
    const Row *row = data;
    AUTO_CLOSE int out_fd = fd_from_bytes(span_of(""), NULL);
    AUTO_CLOSE int inheritable = dup(out_fd);
    g_assert_no_errno(inheritable);
    Spawn spawn = {.argv = (const char *[]){"sh", "-c", row->script, NULL},
                   .env = (const char *[]){"NAMED=yes", NULL},
                   .cwd = row->cwd,
                   .fds = (int[]){-1, out_fd},
                   .fd_count = 2,
                   .own_group = row->own_group};
    g_assert_cmpint(spawn_wait(spawn_start(&spawn, NULL)), ==, row->status);
    g_autofree char *out = content_of(out_fd);
    g_assert_cmpstr(out, ==, row->out);
}

static void test_descriptors_trade_places(void)
{
    AUTO_CLOSE int low = fd_from_bytes(span_of(""), NULL);
    AUTO_CLOSE int high = fd_from_bytes(span_of(""), NULL);
    g_assert_cmpint(high, <, 10);
    int fds[10] = {-1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
    fds[low] = high;
    fds[high] = low;
    g_autofree char *script = g_strdup_printf("echo to-high >&%d; echo to-low >&%d", low, high);
    Spawn spawn = {.argv = (const char *[]){"sh", "-c", script, NULL}, .fds = fds, .fd_count = 10};
    g_assert_cmpint(spawn_wait(spawn_start(&spawn, NULL)), ==, 0);
    g_autofree char *in_low = content_of(low);
    g_autofree char *in_high = content_of(high);
    g_assert_cmpstr(in_low, ==, "to-low\n");
    g_assert_cmpstr(in_high, ==, "to-high\n");
}

typedef struct {
    const char *name;
    const char *program;
    const char *cwd;
    int fd;
    int code;
    const char *says;
} Failure;

static const Failure failures[] = {
    {"no-program", "postern-no-such-program", NULL, -1, ENOENT, "postern-no-such-program"},
    {"not-executable", "/dev/null", NULL, -1, EACCES, "/dev/null"},
    {"no-directory", "true", "/dev/null/dir", -1, ENOTDIR, "true in /dev/null/dir"},
    {"closed-descriptor", "true", NULL, 999, EBADF, "cannot start true"},
};

static void check_failure(const void *data)
{
    const Failure *row = data;
    Spawn spawn = {.argv = (const char *[]){row->program, NULL},
                   .cwd = row->cwd,
                   .fds = &row->fd,
                   .fd_count = 1};
    g_autoptr(GError) error = NULL;
    g_assert_cmpint(spawn_start(&spawn, &error), ==, -1);
    g_assert_error(error, POSTERN_ERROR, row->code);
    assert_says(error, row->says);
}

static void test_exit_is_explained(void)
{
    static const char *const endings[][2] = {
        {"exit 3", "the tool exited with status 3, and gave no reason"},
        {"exit 255", "the tool exited with status 255"},
        {"kill -KILL $$", "the tool was ended by signal 9 (Killed)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        Spawn spawn = {.argv = (const char *[]){"sh", "-c", endings[i][0], NULL}};
        g_autoptr(GError) error = NULL;
        error_set_exit(&error, "the tool", spawn_wait(spawn_start(&spawn, NULL)));
        assert_says(error, endings[i][1]);
    }
}

/* The pipe reaches its end only if `cat`, whose input stays open, dies with its parent. */
static void test_child_dies_with_parent(void)
{
    int in[2];
    int out[2];
    g_assert_no_errno(pipe(in));
    g_assert_no_errno(pipe(out));
    pid_t parent = fork();
    if (parent == 0) {
        Spawn spawn = {
            .argv = (const char *[]){"cat", NULL}, .fds = (int[]){in[0], out[1]}, .fd_count = 2};
        _exit(spawn_start(&spawn, NULL) < 0);
    }
    close(out[1]);
    g_assert_cmpint(spawn_wait(parent), ==, 0);
    char byte;
    g_assert_cmpint(read(out[0], &byte, 1), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    /* What a child must not inherit. */
    g_setenv("OURS", "leaked", TRUE);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGTERM, SIG_IGN);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    sigprocmask(SIG_BLOCK, &blocked, NULL);

    ADD_ROWS("/spawn/child", rows, check_row);
    ADD_ROWS("/spawn/failure", failures, check_failure);
    g_test_add_func("/spawn/trade-places", test_descriptors_trade_places);
    g_test_add_func("/spawn/dies-with-parent", test_child_dies_with_parent);
    g_test_add_func("/spawn/exit-is-explained", test_exit_is_explained);
    return g_test_run();
}
