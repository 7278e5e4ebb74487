/* Runs the git program. Never point it at a repository that a run could write. */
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

/* Runs git to its end. If it fails, the error holds what it printed. With `status`, a plain exit
 * of 1, which many commands use for "no", is stored there and is no failure. */
bool git_run_fds(const Git *git, const char *const *args, int in_fd, int out_fd, int *status,
                 GError **error);

/* The same with `input` on stdin. Returns stdout, of at most GIT_OUTPUT_MAX bytes. */
GString *git_run(const Git *git, const char *const *args, Span input, int *status, GError **error);

/* Stdout without its final newline. */
char *git_line(const Git *git, const char *const *args, GError **error);

/* Whether `text` is a full SHA-1 or SHA-256 object name in lower case. */
bool git_is_object_id(Span text);

/* Adds one setting to an environment, in the manner of GIT_CONFIG_COUNT. Takes `env`. */
char **git_env_add_config(char **env, const char *key, const char *value);

/* Over HTTP/2, libcurl 7.88 may ask again for a body of unknown length that has ended. Git then
 * waits for good, and no time limit of its own applies (git/git#1608). Takes `env`. */
char **git_env_avoid_http2(char **env);
