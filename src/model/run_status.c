#include "model/run_status.h"

static const char *const words[] = {
    [STATUS_RUNNING] = "running",         [STATUS_IDLE] = "idle",
    [STATUS_FINISHED] = "finished",       [STATUS_FAILED] = "failed",
    [STATUS_INTERRUPTED] = "interrupted",
};

const Names run_status_names = NAMES_OF(words);

/* For each status, a bit for each status that may follow it. */
static const unsigned successors[G_N_ELEMENTS(words)] = {
    [STATUS_RUNNING] =
        1 << STATUS_IDLE | 1 << STATUS_FINISHED | 1 << STATUS_FAILED | 1 << STATUS_INTERRUPTED,
    [STATUS_IDLE] = 1 << STATUS_RUNNING | 1 << STATUS_FINISHED,
};

const char *run_status_name(RunStatus status)
{
    return words[status];
}

bool run_status_may_change(RunStatus from, RunStatus to)
{
    return successors[from] & 1U << to;
}
