/* How postern-init, process 1 of a sandbox, starts a thread's commands and connects to ports inside
 * the sandbox. For each request a client outside hands init a socket, called a session, and init
 * forks a child, the keeper, to serve it. The packets are those of socket_service.h. Like init,
 * this module uses only libc.
 *
 * To run a command, the client sends EXEC_STREAM or EXEC_TERMINAL for each of stdin, stdout and
 * stderr. If any was EXEC_TERMINAL, it gets one EXEC_TERMINAL back. It then sends EXEC_COMMAND, and
 * the keeper starts the command in $PWD. Each later packet from the client is the number of a
 * signal for the command. At the end the keeper sends EXEC_ENDED, and then a packet with the exit
 * status. If the client closes the session before that, the command's process group is killed. The
 * client must not trust a keeper, which the run can kill.
 *
 * To reach ports, the client begins with EXEC_PORTS. It then sends port numbers, each a packet of
 * two bytes in network order. For each it gets a packet with a socket that is connected to that
 * port on loopback, or else with an errno value. */
#pragma once

enum {
    EXEC_STREAM = 's',   /* with a descriptor for the stream, or with none for /dev/null */
    EXEC_TERMINAL = 't', /* the stream is a terminal; the keeper's reply has its master */
    EXEC_COMMAND = 'x',  /* with a file of the arguments, each ended by a NUL */
    EXEC_PORTS = 'p',
    EXEC_PUT = 'f',     /* see file_service.h */
    EXEC_STOPPED = 'z', /* from the keeper: the command was suspended */
    EXEC_ENDED = 'e',
    /* From the client, after EXEC_ENDED: with a pipe that a background process still writes to. The
     * keeper reads it and discards the data, so that the process gets no SIGPIPE. */
    EXEC_DRAIN = 'd',
};

enum {
    EXIT_POSTERN_FAILED = 125
};

/* Serves `session` as its keeper. Call it in a child of init that has all signals blocked. */
_Noreturn void exec_service_keep(int session);

/* Serves only requests for ports on `session`, as if EXEC_PORTS had been received. Call it in a
 * child of init. */
_Noreturn void exec_service_connect(int session);

/* Executes `argv` in a new process group, which becomes the foreground group of `terminal` unless
 * that is -1. On failure, exits with 126 or 127 as a shell does. */
_Noreturn void exec_service_become(char **argv, int terminal);

/* Opens a new pseudo-terminal, and makes it the caller's controlling terminal. Returns its slave
 * side and sets *master, or returns -1. */
int exec_service_open_terminal(int *master);

/* Turns a status from waitpid(2) into an exit status, or 128 + the number of the fatal signal. */
int exec_service_status(int wait_status);
