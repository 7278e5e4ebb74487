#include "state/run_connection.h"

#include "base/channel.h"
#include "base/fd.h"
#include "base/file.h"
#include "state/state.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

enum {
    STOP_CHECK_MS = 50,
    PROCESS_STAT_BYTES_MAX = 4096,
};

const char *run_request_name(RunRequest request)
{
    static const char *const names[] = {
        [RUN_REQUEST_EXEC] = "exec",
        [RUN_REQUEST_FILES] = "files",
        [RUN_REQUEST_SYNC] = "sync",
        [RUN_REQUEST_SLEEP] = "sleep",
    };
    return names[request];
}

static bool peer_is_stopped(int connection)
{
    struct ucred peer = {0};
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", peer.pid);
    g_autoptr(GString) stat = file_read(AT_FDCWD, path, PROCESS_STAT_BYTES_MAX, NULL);
    const char *after_name = stat ? strrchr(stat->str, ')') : NULL;
    return after_name && g_str_has_prefix(after_name, ") T");
}

/* Returns false if the supervisor is stopped and has not answered. */
static bool await_answer(int connection)
{
    while (poll(&(struct pollfd){connection, POLLIN}, 1, STOP_CHECK_MS) < 1)
        if (peer_is_stopped(connection))
            return false;
    return true;
}

/* Releases `message`. Returns the connection, or -1. */
static int send_request(const char *state, const char *id, json_t *message, GError **error)
{
    g_autoptr(json_t) owned = message;
    g_autofree char *dir = state_scratch_path(state, id, NULL);
    AUTO_CLOSE int fd = channel_open_socket(dir, RUN_SOCKET, false, error);
    return fd >= 0 && channel_send(fd, g_steal_pointer(&owned), -1, error) ? take_fd(&fd) : -1;
}

static int receive_fd(int connection)
{
    int fd = -1;
    json_decref(channel_receive(connection, &fd, NULL));
    return fd;
}

bool run_connect(RunConnection *connection, const char *state, const char *id, RunRequest request)
{
    run_connection_clear(connection);
    int fd = connection->socket =
        send_request(state, id, json_pack("{s:s}", "type", run_request_name(request)), NULL);
    connection->is_suspended = fd >= 0 && request != RUN_REQUEST_EXEC && !await_answer(fd);
    if (fd < 0 || connection->is_suspended)
        return false;
    AUTO_CLOSE int secrets_fd = receive_fd(fd);
    connection->secrets = secrets_fd < 0 ? NULL : secret_list_from_fd(secrets_fd, NULL);
    return connection->secrets &&
           (request == RUN_REQUEST_FILES || (connection->init_channel = receive_fd(fd)) >= 0) &&
           (request != RUN_REQUEST_SYNC || (connection->tree = receive_fd(fd)) >= 0);
}

json_t *run_ask(const char *state, const char *id, json_t *message, GError **error)
{
    AUTO_CLOSE int fd = send_request(state, id, message, error);
    if (fd < 0)
        return NULL;
    return await_answer(fd) ? channel_receive(fd, NULL, error)
                            : json_pack("{s:s}", "type", RUN_ANSWER_SUSPENDED);
}

void thread_ask_to_sleep(const char *state, const char *id)
{
    g_auto(RunConnection) connection = RUN_CONNECTION_CLOSED;
    run_connect(&connection, state, id, RUN_REQUEST_SLEEP);
}

void run_connection_clear(RunConnection *connection)
{
    close_fd(&connection->socket);
    close_fd(&connection->init_channel);
    close_fd(&connection->tree);
    g_clear_pointer(&connection->secrets, g_ptr_array_unref);
}
