#include "model/queue_status.h"

#include "base/names.h"

static const char *const words[] = {
    [QUEUE_NONE] = "",
    [QUEUE_ADMITTING] = "admitting",
    [QUEUE_QUEUED] = "queued",
    [QUEUE_RUNNING] = "running",
    [QUEUE_IDLE] = "idle",
    [QUEUE_FINISHED] = "finished",
    [QUEUE_FAILED] = "failed",
    [QUEUE_CANCELLED] = "cancelled",
    [QUEUE_SUPERSEDED] = "superseded",
    [QUEUE_REJECTED] = "rejected",
};
static const Names names = NAMES_OF(words);

#define TO(status) (1U << QUEUE_##status)

/* The statuses that may follow each status. A run is set to "admitting" again, with the reason,
 * each time that GitHub does not answer. */
static const unsigned successors[G_N_ELEMENTS(words)] = {
    [QUEUE_NONE] = TO(ADMITTING) | TO(QUEUED) | TO(REJECTED),
    [QUEUE_ADMITTING] = TO(ADMITTING) | TO(QUEUED) | TO(REJECTED) | TO(FAILED) | TO(CANCELLED),
    [QUEUE_QUEUED] = TO(RUNNING) | TO(FINISHED) | TO(CANCELLED) | TO(SUPERSEDED),
    [QUEUE_RUNNING] =
        TO(QUEUED) | TO(IDLE) | TO(FINISHED) | TO(FAILED) | TO(CANCELLED) | TO(SUPERSEDED),
    [QUEUE_IDLE] = TO(QUEUED) | TO(FINISHED) | TO(CANCELLED),
};

const char *queue_status_name(QueueStatus status)
{
    return words[status];
}

QueueStatus queue_status_named(const char *name)
{
    int found = names_find(&names, name);
    return found < 0 ? QUEUE_NONE : (QueueStatus)found;
}

QueueStatus queue_status_of(const json_t *run)
{
    return queue_status_named(json_get_string(run, "status"));
}

bool queue_status_is_final(QueueStatus status)
{
    return successors[status] == 0;
}

bool queue_status_may_change(QueueStatus from, QueueStatus to)
{
    return successors[from] & 1U << to;
}
