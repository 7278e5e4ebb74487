/* Runs the git program, by default with no user or system configuration. Never point it at a
 * repository that a run could write: git obeys a repository's own config, which can name programs
 * to run. `args` is always git's arguments without the word "git", as made by GIT_ARGS(). */
#pragma once

#include "base/error.h"
#include "base/span.h"

#include <sys/types.h>

#define GIT_ARGS(...) ((const char *const[]){__VA_ARGS__, NULL})

enum {
    GIT_OUTPUT_MAX = 256 * 1024 * 1024
};

typedef struct {
    const char *cwd;
    const char *git_dir;    /* NULL to let git find it from `cwd` */
    const char *const *env; /* further NAME=VALUE entries, or NULL */
    /* True in the user's own repository: their environment and config apply. Otherwise git sees
     * no system or global config, no hook and no replacement object. */
    bool as_user;
} Git;

/* Starts git on these descriptors for stdin, stdout and stderr (-1 is /dev/null). Reap it with
 * spawn_wait(). */
pid_t git_start(const Git *git, const char *const *args, const int fds[3], GError **error);

/* Sets the error for a git command that ended with `status`, from what it printed on stderr. */
void git_set_error(GError **error, const char *const *args, int status, const char *stderr_text);

/* Runs git to its end, with `in_fd` and `out_fd` as its stdin and stdout. If it fails, the error
 * has what it printed on stderr. If `status` is not NULL, it gets the exit status, and a status of
 * 1, which many git commands use for "no", is not a failure. */
bool git_run_fds(const Git *git, const char *const *args, int in_fd, int out_fd, int *status,
                 GError **error);

/* Runs git to its end as git_run_fds() does, with no input or output, for a caller that parses
 * git's complaint. Returns false if git fails. *stderr_text then gets the start of what git
 * printed, to be freed with g_free(), or NULL if git could not be started. */
bool git_run_for_stderr(const Git *git, const char *const *args, char **stderr_text,
                        GError **error);

/* Runs git to its end with `input` on its stdin, and returns its stdout, of at most GIT_OUTPUT_MAX
 * bytes. Failures and `status` are as in git_run_fds(). */
GString *git_run(const Git *git, const char *const *args, Span input, int *status, GError **error);

/* Runs git to its end with no input, and returns its stdout without the final newline. */
char *git_line(const Git *git, const char *const *args, GError **error);

/* Whether `text` is a full SHA-1 or SHA-256 object name in lower case. */
bool git_is_object_id(Span text);

/* Adds one git setting to the environment `env`, by way of GIT_CONFIG_COUNT. Takes ownership of
 * `env`, and returns the new environment. */
char **git_env_add_config(char **env, const char *key, const char *value);

/* Adds the setting that makes git use HTTP/1.1, as git_env_add_config() does. Over HTTP/2, a push
 * or fetch can hang for ever: libcurl 7.88 asks git for more of a request's body after git has sent
 * all of it (git/git#1608). */
char **git_env_avoid_http2(char **env);
