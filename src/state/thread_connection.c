#include "state/thread_connection.h"

#include "base/channel.h"
#include "base/fd.h"
#include "state/state.h"

static int receive_fd(int connection)
{
    int fd = -1;
    json_decref(channel_receive(connection, &fd, NULL));
    return fd;
}

bool thread_connect(ThreadConnection *line, const char *state, const char *id, const char *type)
{
    thread_connection_clear(line);
    g_autofree char *dir = state_scratch_path(state, id, NULL);
    line->connection = channel_open_socket(dir, THREAD_SOCKET, false, NULL);
    if (line->connection < 0 ||
        !channel_send(line->connection, json_pack("{s:s}", "type", type), -1, NULL))
        return false;
    AUTO_CLOSE int secrets_fd = receive_fd(line->connection);
    line->secrets = secrets_fd < 0 ? NULL : secret_list_from_fd(secrets_fd, NULL);
    return line->secrets &&
           (!g_str_equal(type, "exec") || (line->session = receive_fd(line->connection)) >= 0);
}

void thread_connection_clear(ThreadConnection *line)
{
    close_fd(&line->connection);
    close_fd(&line->session);
    g_clear_pointer(&line->secrets, g_ptr_array_unref);
}
