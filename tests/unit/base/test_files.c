/* Each case runs in an empty directory and not as root, to whom modes mean nothing. */
#include "base/fd.h"
#include "base/file.h"
#include "base/spawn.h"
#include "base/tree.h"
#include "rows.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

typedef char Scratch;

static Scratch *scratch_enter(void)
{
    if (getuid() == 0)
        g_assert_no_errno(seteuid(54321));
    char *path = g_dir_make_tmp("postern-unit-XXXXXX", NULL);
    g_assert_no_errno(chdir(path));
    return path;
}

static void scratch_leave(Scratch *path)
{
    g_assert_no_errno(chdir("/"));
    g_assert_true(tree_remove(AT_FDCWD, path, NULL));
    g_assert_no_errno(seteuid(getuid()));
    g_free(path);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_leave)

#define IN_SCRATCH G_GNUC_UNUSED g_autoptr(Scratch) scratch = scratch_enter()

static void shell(const char *script)
{
    /* Without -p, sh would go back to the real user. */
    Spawn spawn = {.argv = (const char *[]){"sh", "-pec", script, NULL}};
    g_assert_cmpint(spawn_wait(spawn_start(&spawn, NULL)), ==, 0);
}

typedef struct {
    const char *name;
    const char *script; /* makes `t`, beside `kept` */
} Tree;

static const Tree trees[] = {
    {"missing", ":"},
    {"file", ": >t"},
    {"empty", "mkdir t"},
    {"odd-names", "mkdir -p t/-rf/... 't/a\nb'; : >'t/\xff'; mkfifo t/pipe"},
    {"unreadable", "mkdir -p t/a/b; : >t/a/b/f; chmod 0 t/a/b/f t/a/b t/a t"},
    {"read-only", "mkdir -p t/a/b; : >t/a/b/f; chmod -R a-w t"},
    {"link-at-the-top", "ln -s kept t"},
    {"links-inside", "mkdir t; ln -s ../kept t/dir; ln -s ../kept/f t/f; ln -s loop t/loop"},
    {"wide", "mkdir t; cd t; seq 3000 | xargs touch"},
};

static void check_tree(const void *data)
{
    IN_SCRATCH;
    shell("mkdir kept; : >kept/f; chmod 500 kept");
    shell(((const Tree *)data)->script);
    g_assert_true(tree_remove(AT_FDCWD, "t", NULL));
    shell("test \"$(ls -A)\" = kept; test -f kept/f; test $(stat -c %a kept) = 500");
}

static void test_deeper_than_paths_and_descriptors(void)
{
    IN_SCRATCH;
    AUTO_CLOSE int fd = open(".", O_RDONLY | O_CLOEXEC);
    for (int depth = 0; depth < PATH_MAX; depth++) {
        g_assert_no_errno(mkdirat(fd, "t", 0700));
        AUTO_CLOSE int parent = take_fd(&fd);
        fd = openat(parent, "t", O_RDONLY | O_CLOEXEC);
        if (depth > 0)
            g_assert_no_errno(fchmod(parent, 0));
    }
    g_assert_no_errno(setrlimit(RLIMIT_NOFILE, &(struct rlimit){100, 100}));
    g_assert_true(tree_remove(AT_FDCWD, "t", NULL));
    shell("test -z \"$(ls -A)\"");
}

static void test_removal_that_fails(void)
{
    IN_SCRATCH;
    shell("mkdir -p locked/t; chmod 500 locked");
    g_autoptr(GError) error = NULL;
    g_assert_false(tree_remove(AT_FDCWD, "locked/t", &error));
    g_assert_error(error, POSTERN_ERROR, EACCES);
    assert_says(error, "locked/t");
}

typedef struct {
    const char *name;
    const char *path;
    const char *top;
    bool within;
} Within;

static const Within withins[] = {
    {"same", "/a/b", "/a/b", true}, {"below", "/a/b/c", "/a/b", true},
    {"root", "/a", "/", true},      {"longer-name", "/a/bc", "/a/b", false},
    {"above", "/a", "/a/b", false},
};

static void check_within(const void *data)
{
    const Within *row = data;
    g_assert_cmpint(path_is_within(row->path, row->top), ==, row->within);
}

typedef struct {
    const char *name;
    const char *path;
    int code;
} Opening;

static const Opening beneath[] = {
    {"plain", "dir/f", 0},
    {"up-and-out", "../top/dir/f", EXDEV},
    {"absolute", "/dev/null", EXDEV},
    {"link-last", "dir/link", ELOOP},
    {"link-on-the-way", "link/f", ELOOP},
};

static void check_beneath(const void *data)
{
    const Opening *row = data;
    IN_SCRATCH;
    shell("mkdir -p top/dir; : >top/dir/f; ln -s f top/dir/link; ln -s dir top/link");
    AUTO_CLOSE int top = open("top", O_RDONLY | O_CLOEXEC);
    g_autoptr(GError) error = NULL;
    AUTO_CLOSE int fd = open_beneath(top, row->path, O_RDONLY, &error);
    g_assert_cmpint(fd >= 0 ? 0 : error->code, ==, row->code);
}

static const Opening reads[] = {
    {"at-the-limit", "full", 0},
    {"over-the-limit", "over", ERROR_TOO_LARGE},
    {"endless", "/dev/zero", ERROR_TOO_LARGE},
    {"missing", "none", ENOENT},
    {"directory", "dir", EISDIR},
};

static void check_read(const void *data)
{
    const Opening *row = data;
    IN_SCRATCH;
    shell("truncate -s 10000 full; truncate -s 10001 over; mkdir dir");
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) bytes = file_read(AT_FDCWD, row->path, 10000, &error);
    g_assert_cmpint(bytes ? 0 : error->code, ==, row->code);
    if (bytes)
        g_assert_cmpuint(bytes->len, ==, 10000);
    else
        assert_says(error, row->path);
}

static void test_replace(void)
{
    IN_SCRATCH;
    shell("echo old >other; ln -s other f");
    g_assert_true(file_replace("f", span_of("new"), true, NULL));
    shell("test $(cat f),$(cat other),$(stat -c %a f),$(ls | wc -l) = new,old,600,2");
}

static void test_replace_that_fails(void)
{
    IN_SCRATCH;
    shell("echo old >f");
    struct rlimit usual;
    g_assert_no_errno(getrlimit(RLIMIT_FSIZE, &usual));
    (void)signal(SIGXFSZ, SIG_IGN);
    g_assert_no_errno(setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, usual.rlim_max}));
    g_autoptr(GError) error = NULL;
    bool replaced = file_replace("f", span_of("too long"), false, &error);
    g_assert_no_errno(setrlimit(RLIMIT_FSIZE, &usual));
    g_assert_false(replaced);
    g_assert_error(error, POSTERN_ERROR, EFBIG);
    shell("test $(cat f),$(ls) = old,f");
}

static void test_made_directories_are_private(void)
{
    IN_SCRATCH;
    g_assert_true(file_make_dirs("a/b", NULL));
    g_assert_true(file_make_dirs("a/b", NULL));
    shell("test $(stat -c %a a),$(stat -c %a a/b) = 700,700; : >f");
    g_autoptr(GError) error = NULL;
    g_assert_false(file_make_dirs("f/b", &error));
    g_assert_error(error, POSTERN_ERROR, ENOTDIR);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_ROWS("/tree/remove", trees, check_tree);
    ADD_ROWS("/tree/within", withins, check_within);
    ADD_ROWS("/file/beneath", beneath, check_beneath);
    ADD_ROWS("/file/read", reads, check_read);
    g_test_add_func("/tree/deep", test_deeper_than_paths_and_descriptors);
    g_test_add_func("/tree/failure", test_removal_that_fails);
    g_test_add_func("/file/replace", test_replace);
    g_test_add_func("/file/replace-failure", test_replace_that_fails);
    g_test_add_func("/file/make-dirs", test_made_directories_are_private);
    return g_test_run();
}
