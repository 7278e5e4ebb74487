/* Connects to the supervisor of a live thread, through a socket in the thread's scratch directory.
 * The command line and the worker use it. run/monitor/thread_service.h is the supervisor's side. */
#pragma once

#include "base/secret.h"

#define THREAD_SOCKET "thread"

/* What a client can ask of a thread's supervisor. */
typedef enum {
    THREAD_REQUEST_EXEC,    /* a way to run a command in the sandbox, and the thread's secrets */
    THREAD_REQUEST_SECRETS, /* the secrets and the in-memory directories, to collect the change */
    THREAD_REQUEST_SLEEP,   /* to shut the sandbox down, and keep the thread's files */
} ThreadRequest;

/* The type of the message that carries `request`. */
const char *thread_request_name(ThreadRequest request);

/* An open connection, with the supervisor's answer. Initialise it to THREAD_CONNECTION_CLOSED. */
typedef struct {
    int socket;         /* after THREAD_REQUEST_EXEC, the thread stays awake until this is closed */
    GPtrArray *secrets; /* of Secret: the values that the sandbox can read */
    int init_channel; /* after THREAD_REQUEST_EXEC: the sandbox's init starts a command sent here */
} ThreadConnection;

#define THREAD_CONNECTION_CLOSED \
    {                            \
        -1, NULL, -1             \
    }

/* Closes what `connection` holds, sends `request` to thread `id`, and waits for the answer. `state`
 * is the path of the state directory. Returns false if no supervisor answers. */
bool thread_connect(ThreadConnection *connection, const char *state, const char *id,
                    ThreadRequest request);

/* Asks thread `id` to shut its sandbox down, if it has one. The supervisor sends no answer, and may
 * still be finishing when this returns. */
void thread_ask_to_sleep(const char *state, const char *id);

void thread_connection_clear(ThreadConnection *connection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThreadConnection, thread_connection_clear)
