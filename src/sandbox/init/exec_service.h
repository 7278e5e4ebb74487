/* How init starts a thread's commands. For each it is handed a socket, and forks a keeper, which
 * sees to that one command and starts it in $PWD. Packets are those of socket_service.h. Uses libc
 * alone, as init does.
 *
 * The client sends EXEC_STREAM or EXEC_TERMINAL three times, and gets EXEC_TERMINAL back if it sent
 * any. It then sends EXEC_COMMAND, and from then on signals, by their numbers. The keeper ends with
 * EXEC_ENDED and a packet with the status. If the client goes before that, the command's process
 * group is killed. The client must not trust a keeper, which the run can kill.
 *
 * A client that begins with EXEC_PORTS has no command. It sends ports, each a packet of two bytes
 * in network order, and for each gets a packet with a connection to it on loopback, or else with an
 * errno value. */
#pragma once

enum {
    EXEC_STREAM = 's',   /* with stdin, stdout or stderr; with none for /dev/null */
    EXEC_TERMINAL = 't', /* from the keeper, with the master */
    EXEC_COMMAND = 'x',  /* with a file of words, each ended by a NUL */
    EXEC_PORTS = 'p',
    EXEC_STOPPED = 'z',
    EXEC_ENDED = 'e',
    /* After the end, with a pipe that something left in the background still writes to. */
    EXEC_DRAIN = 'd',
};

enum {
    EXIT_POSTERN_FAILED = 125
};

/* In a child of init that has all signals blocked. */
_Noreturn void exec_service_keep(int session);

/* The same, for a session that is past EXEC_PORTS. */
_Noreturn void exec_service_connect(int session);

/* Makes a process group, gives it `terminal` unless that is -1, and executes the command. */
_Noreturn void exec_service_become(char **argv, int terminal);

/* A new terminal, which becomes that of the caller's session; or -1. */
int exec_service_open_terminal(int *master);

int exec_service_status(int wait_status);
