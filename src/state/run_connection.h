/* Connects to the supervisor of a live run or thread, through a socket in the run's scratch
 * directory. The command line and the worker use it. run/monitor/run_service.h is the supervisor's
 * side. */
#pragma once

#include "base/json.h"
#include "base/secret.h"

#define RUN_SOCKET "supervisor"

/* The requests whose answers are descriptors. Each but the last also gives the run's secrets. */
typedef enum {
    RUN_REQUEST_EXEC,  /* a way to run a command in a thread's sandbox */
    RUN_REQUEST_FILES, /* the in-memory directories, to collect the change */
    RUN_REQUEST_SYNC,  /* the work tree, and a way to replace files in it */
    RUN_REQUEST_SLEEP, /* to shut a thread's sandbox down, and keep its files */
} RunRequest;

/* The type of the message that carries `request`. */
const char *run_request_name(RunRequest request);

/* An open connection, with the supervisor's answer. Initialise it to RUN_CONNECTION_CLOSED. */
typedef struct {
    int socket;         /* after RUN_REQUEST_EXEC, the thread stays awake until this is closed */
    GPtrArray *secrets; /* of Secret: the values to keep out of the log and the change */
    int init_channel;   /* for EXEC and SYNC: a session with the sandbox's init */
    int tree;           /* for SYNC: the top of the run's work tree, whose content is untrusted */
    bool is_suspended;  /* there was no answer because the supervisor is stopped, as by Ctrl-Z */
} RunConnection;

#define RUN_CONNECTION_CLOSED \
    {                         \
        -1, NULL, -1, -1      \
    }

/* Closes what `connection` holds, sends `request` to run `id`, and waits for the answer. `state` is
 * the path of the state directory. Returns false if no supervisor answers. A thread is waited for
 * even while its supervisor is stopped, if the request is RUN_REQUEST_EXEC. */
bool run_connect(RunConnection *connection, const char *state, const char *id, RunRequest request);

/* Sends `message`, which it releases, to a handler from run_service_on(), and returns the answer.
 * If the supervisor is stopped, returns a message of the type RUN_ANSWER_SUSPENDED at once; the
 * request is then handled when the run goes on. */
json_t *run_ask(const char *state, const char *id, json_t *message, GError **error);
#define RUN_ANSWER_SUSPENDED "suspended"

/* Asks thread `id` to shut its sandbox down, if it has one. The supervisor sends no answer, and may
 * still be finishing when this returns. */
void thread_ask_to_sleep(const char *state, const char *id);

void run_connection_clear(RunConnection *connection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunConnection, run_connection_clear)
