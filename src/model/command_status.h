/* The status of one command of a thread on a server, and the changes of status that are allowed.
 * The server stores the status by name, workers report it, and clients read it in the API. */
#pragma once

#include "base/json.h"

typedef enum {
    COMMAND_NONE,       /* a name that is not known */
    COMMAND_QUEUED,     /* the command waits for its turn */
    COMMAND_RUNNING,    /* the worker has started the command */
    COMMAND_CANCELLING, /* a member has cancelled it, and the worker has yet to end it */
    COMMAND_FINISHED,   /* the command has exited, with any exit code */
    COMMAND_CANCELLED,  /* by a member, or because the thread ended */
    COMMAND_LOST,       /* the thread lost its sandbox or worker; the command is not run again */
} CommandStatus;

const char *command_status_name(CommandStatus status);

/* Reads the "status" of a command's database row, API object or report. Returns COMMAND_NONE if
 * `command` is NULL or its status is not known. */
CommandStatus command_status_of(const json_t *command);

bool command_status_may_change(CommandStatus from, CommandStatus to);
