#include "model/command_status.h"

#include "base/names.h"

static const char *const words[] = {
    [COMMAND_NONE] = "",
    [COMMAND_QUEUED] = "queued",
    [COMMAND_RUNNING] = "running",
    [COMMAND_CANCELLING] = "cancelling",
    [COMMAND_FINISHED] = "finished",
    [COMMAND_CANCELLED] = "cancelled",
    [COMMAND_LOST] = "lost",
};
static const Names names = NAMES_OF(words);

#define TO(status) (1U << COMMAND_##status)

/* The statuses that may follow each status. */
static const unsigned successors[G_N_ELEMENTS(words)] = {
    [COMMAND_QUEUED] = TO(RUNNING) | TO(CANCELLED) | TO(LOST),
    [COMMAND_RUNNING] = TO(CANCELLING) | TO(FINISHED) | TO(CANCELLED) | TO(LOST),
    [COMMAND_CANCELLING] = TO(FINISHED) | TO(CANCELLED) | TO(LOST),
};

const char *command_status_name(CommandStatus status)
{
    return words[status];
}

CommandStatus command_status_of(const json_t *command)
{
    int found = names_find(&names, json_get_string(command, "status"));
    return found < 0 ? COMMAND_NONE : (CommandStatus)found;
}

bool command_status_may_change(CommandStatus from, CommandStatus to)
{
    return successors[from] & 1U << to;
}
