/* Connects to the supervisor of a live thread, through a socket in the thread's scratch directory.
 * The commands and the worker use it to run a command in the thread's sandbox, to learn its
 * secrets, or to end the sandbox. run/monitor/thread_service.h is the other side, and has the
 * messages. */
#pragma once

#include "base/secret.h"

#define THREAD_SOCKET "thread"

/* An open connection, with the supervisor's answer. Initialise it to THREAD_CONNECTION_CLOSED. */
typedef struct {
    int connection;     /* the socket; after "exec", the thread is in use until this is closed */
    GPtrArray *secrets; /* of Secret: the values that the sandbox can read */
    int session; /* after "exec", a channel to the sandbox's init, which starts the command */
} ThreadConnection;

#define THREAD_CONNECTION_CLOSED \
    {                            \
        -1, NULL, -1             \
    }

/* Closes any earlier connection in `line`, connects to thread `id` and sends the message `type`:
 * "exec", "secrets" or "sleep". Returns false if no supervisor answers, as is always so for
 * "sleep". */
bool thread_connect(ThreadConnection *line, const char *state, const char *id, const char *type);

void thread_connection_clear(ThreadConnection *line);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThreadConnection, thread_connection_clear)
