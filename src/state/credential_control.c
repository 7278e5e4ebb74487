#include "state/credential_control.h"

#include "base/channel.h"
#include "base/fd.h"
#include "base/file.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define BEARER "bearer"
#define REVOKED "revoked"
/* A live thread of an earlier release listens under this name, so it must not change. */
#define SOCKET "clerk"

enum {
    ANSWER_SECONDS = 60
};

int control_store_bearer_hash(const Scratch *scratch, const char *hash, GError **error)
{
    g_autofree char *path = scratch_path(scratch, BEARER);
    if (!file_replace(path, span_of(hash), false, error))
        return -1;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        error_set_errno(error, "cannot open %s", path);
    return fd;
}

int control_watch_bearer(const Scratch *scratch, GError **error)
{
    g_autofree char *path = scratch_path(scratch, REVOKED);
    int fd = mkfifo(path, 0600) == 0 || errno == EEXIST ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        error_set_errno(error, "cannot make %s", path);
    return fd;
}

int control_listen(const Scratch *scratch, GError **error)
{
    return channel_open_socket(scratch->path, SOCKET, true, error);
}

int control_accept(int listener)
{
    return accept4(listener, NULL, NULL, SOCK_CLOEXEC);
}

bool control_is_revoked(const char *state, const char *id)
{
    g_autofree char *path = state_scratch_path(state, id, BEARER);
    struct stat info;
    return stat(path, &info) < 0 || info.st_size == 0;
}

bool control_revoke_bearer(const char *state, const char *id, GError **error)
{
    g_autofree char *path = state_scratch_path(state, id, BEARER);
    if (truncate(path, 0) < 0)
        return errno == ENOENT || fail_errno(error, "cannot empty %s", path);
    g_autofree char *fifo = state_scratch_path(state, id, REVOKED);
    AUTO_CLOSE int fd = open(fifo, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    (void)!write(fd, "", 1);
    return true;
}

bool control_revoke_permanently(const char *state, const char *id, GError **error)
{
    g_autofree char *path = state_run_path(state, id, REVOKED);
    /* The second revocation catches a thread that resumed before the mark was on disk. */
    return control_revoke_bearer(state, id, error) &&
           file_replace(path, span_of(""), true, error) && control_revoke_bearer(state, id, error);
}

bool control_is_revoked_permanently(const char *state, const char *id)
{
    g_autofree char *path = state_run_path(state, id, REVOKED);
    return access(path, F_OK) == 0;
}

json_t *control_replace_token(const char *state, const char *id, GError **error)
{
    g_autofree char *dir = state_scratch_path(state, id, NULL);
    AUTO_CLOSE int fd = channel_open_socket(dir, SOCKET, false, error);
    if (fd < 0)
        return NULL;
    struct timeval timeout = {ANSWER_SECONDS};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    g_autoptr(GError) cause = NULL;
    json_t *answer = channel_receive(fd, NULL, &cause);
    if (!answer)
        error_set(error, "%s",
                  cause->code == EAGAIN
                      ? "the run is busy or suspended; it will deal with its token when it next can"
                      : cause->message);
    return answer;
}

void control_prompt_replacement(const char *state, const char *id)
{
    g_autofree char *dir = state_scratch_path(state, id, NULL);
    int fd = channel_open_socket(dir, SOCKET, false, NULL);
    close_fd(&fd);
}
