#include "base/git.h"

#include "base/fd.h"
#include "base/spawn.h"

#include <fcntl.h>

enum {
    COMPLAINT_MAX = 2000
};

static char **make_env(const Git *git)
{
    static const char *const isolated[] = {
        "GIT_CONFIG_NOSYSTEM=1",    "GIT_CONFIG_GLOBAL=/dev/null", "GIT_ATTR_NOSYSTEM=1",
        "GIT_NO_REPLACE_OBJECTS=1", "GIT_TERMINAL_PROMPT=0",       "LC_ALL=C",
    };
    char **env = git->as_user ? g_get_environ() : g_new0(char *, 1);
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    if (!git->as_user) {
        env = g_environ_setenv(env, "PATH", g_getenv("PATH") ?: "/usr/bin:/bin", TRUE);
        for (size_t i = 0; i < G_N_ELEMENTS(isolated); i++)
            g_ptr_array_add(entries, (char *)isolated[i]);
    }
    /* Reading the user's repository must not rewrite its index. */
    g_ptr_array_add(entries, "GIT_OPTIONAL_LOCKS=0");
    for (const char *const *entry = git->env; entry && *entry; entry++)
        g_ptr_array_add(entries, (char *)*entry);

    for (guint i = 0; i < entries->len; i++) {
        g_auto(GStrv) parts = g_strsplit(entries->pdata[i], "=", 2);
        env = g_environ_setenv(env, parts[0], parts[1], TRUE);
    }
    return git->git_dir ? g_environ_setenv(env, "GIT_DIR", git->git_dir, TRUE) : env;
}

pid_t git_start(const Git *git, const char *const *args, const int fds[3], GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "git");
    if (!git->as_user)
        g_strv_builder_add_many(builder, "-c", "core.hooksPath=/dev/null", NULL);
    g_strv_builder_addv(builder, (const char **)args);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_auto(GStrv) env = make_env(git);
    /* A lock file that is left in the user's repository would stop their own git commands. */
    Spawn spawn = {.argv = (const char *const *)argv,
                   .env = (const char *const *)env,
                   .cwd = git->cwd,
                   .fds = fds,
                   .fd_count = 3,
                   .cleans_up = git->as_user};
    return spawn_start(&spawn, error);
}

static const char *subcommand(const char *const *args)
{
    while (args[0][0] == '-' && args[1])
        args += g_str_equal(args[0], "-c") && args[2] ? 2 : 1;
    return args[0];
}

static char *read_stderr(int err_fd)
{
    char text[COMPLAINT_MAX];
    ssize_t len = pread(err_fd, text, sizeof text, 0);
    return g_strndup(text, (size_t)MAX(len, 0));
}

void git_set_error(GError **error, const char *const *args, int status, const char *stderr_text)
{
    g_autofree char *name = g_strconcat("git ", subcommand(args), NULL);
    g_autofree char *complaint = g_strchomp(g_strdup(stderr_text));
    if (*complaint)
        error_set_as(error_code_of_stderr(complaint), error, "%s: %s", name, complaint);
    else
        error_set_exit(error, name, status);
}

static bool finish(pid_t pid, const char *const *args, int err_fd, int *status, GError **error)
{
    int code = spawn_wait(pid);
    if (status)
        *status = code;
    if (code == 0 || (status && code == 1))
        return true;
    g_autofree char *complaint = read_stderr(err_fd);
    git_set_error(error, args, code, complaint);
    return false;
}

bool git_run_fds(const Git *git, const char *const *args, int in_fd, int out_fd, int *status,
                 GError **error)
{
    AUTO_CLOSE int err_fd = fd_from_bytes(span_of(""), error);
    pid_t pid = err_fd < 0 ? -1 : git_start(git, args, (int[]){in_fd, out_fd, err_fd}, error);
    return pid > 0 && finish(pid, args, err_fd, status, error);
}

bool git_run_for_stderr(const Git *git, const char *const *args, char **stderr_text, GError **error)
{
    AUTO_CLOSE int err_fd = fd_from_bytes(span_of(""), error);
    pid_t pid = err_fd < 0 ? -1 : git_start(git, args, (int[]){-1, -1, err_fd}, error);
    bool succeeded = pid > 0 && finish(pid, args, err_fd, NULL, error);
    *stderr_text = pid > 0 && !succeeded ? read_stderr(err_fd) : NULL;
    return succeeded;
}

GString *git_run(const Git *git, const char *const *args, Span input, int *status, GError **error)
{
    AUTO_CLOSE int in_fd = fd_from_bytes(input, error);
    AUTO_CLOSE int err_fd = in_fd < 0 ? -1 : fd_from_bytes(span_of(""), error);
    if (err_fd < 0)
        return NULL;
    int out[2];
    if (pipe2(out, O_CLOEXEC) < 0) {
        error_set_errno(error, "cannot start git");
        return NULL;
    }
    pid_t pid = git_start(git, args, (int[]){in_fd, out[1], err_fd}, error);
    close(out[1]);
    g_autoptr(GString) output = pid < 0 ? NULL : fd_read_all(out[0], GIT_OUTPUT_MAX, error);
    close(out[0]);
    if (pid < 0)
        return NULL;
    if (!output) {
        spawn_wait(pid);
        g_prefix_error(error, "the output of git %s: ", subcommand(args));
        return NULL;
    }
    return finish(pid, args, err_fd, status, error) ? g_steal_pointer(&output) : NULL;
}

char *git_line(const Git *git, const char *const *args, GError **error)
{
    GString *output = git_run(git, args, span_of(""), NULL, error);
    if (!output)
        return NULL;
    if (output->len > 0 && output->str[output->len - 1] == '\n')
        g_string_truncate(output, output->len - 1);
    return g_string_free(output, FALSE);
}

bool git_is_object_id(Span text)
{
    for (size_t i = 0; i < text.len; i++)
        if (!g_ascii_isxdigit(text.data[i]) || g_ascii_isupper(text.data[i]))
            return false;
    return text.len == 40 || text.len == 64;
}

char **git_env_add_config(char **env, const char *key, const char *value)
{
    int index = (int)g_ascii_strtoull(g_environ_getenv(env, "GIT_CONFIG_COUNT") ?: "0", NULL, 10);
    g_autofree char *key_name = g_strdup_printf("GIT_CONFIG_KEY_%d", index);
    g_autofree char *value_name = g_strdup_printf("GIT_CONFIG_VALUE_%d", index);
    g_autofree char *count = g_strdup_printf("%d", index + 1);
    env = g_environ_setenv(env, key_name, key, TRUE);
    env = g_environ_setenv(env, value_name, value, TRUE);
    return g_environ_setenv(env, "GIT_CONFIG_COUNT", count, TRUE);
}

char **git_env_avoid_http2(char **env)
{
    return git_env_add_config(env, "http.version", "HTTP/1.1");
}
