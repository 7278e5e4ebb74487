#include "state/thread_connection.h"

#include "base/channel.h"
#include "base/fd.h"
#include "state/state.h"

const char *thread_request_name(ThreadRequest request)
{
    static const char *const names[] = {
        [THREAD_REQUEST_EXEC] = "exec",
        [THREAD_REQUEST_SECRETS] = "secrets",
        [THREAD_REQUEST_SLEEP] = "sleep",
    };
    return names[request];
}

static int receive_fd(int connection)
{
    int fd = -1;
    json_decref(channel_receive(connection, &fd, NULL));
    return fd;
}

bool thread_connect(ThreadConnection *connection, const char *state, const char *id,
                    ThreadRequest request)
{
    thread_connection_clear(connection);
    g_autofree char *dir = state_scratch_path(state, id, NULL);
    connection->socket = channel_open_socket(dir, THREAD_SOCKET, false, NULL);
    if (connection->socket < 0 ||
        !channel_send(connection->socket, json_pack("{s:s}", "type", thread_request_name(request)),
                      -1, NULL))
        return false;
    AUTO_CLOSE int secrets_fd = receive_fd(connection->socket);
    connection->secrets = secrets_fd < 0 ? NULL : secret_list_from_fd(secrets_fd, NULL);
    return connection->secrets &&
           (request != THREAD_REQUEST_EXEC ||
            (connection->init_channel = receive_fd(connection->socket)) >= 0);
}

void thread_ask_to_sleep(const char *state, const char *id)
{
    g_auto(ThreadConnection) connection = THREAD_CONNECTION_CLOSED;
    thread_connect(&connection, state, id, THREAD_REQUEST_SLEEP);
}

void thread_connection_clear(ThreadConnection *connection)
{
    close_fd(&connection->socket);
    close_fd(&connection->init_channel);
    g_clear_pointer(&connection->secrets, g_ptr_array_unref);
}
