/* Holds a thread to its budgets over all of its wakings: model requests, tokens, time and disk.
 * What has been used is in the run's tally (edge/tally.h), which outlasts a killed supervisor. Any
 * other run starts from nothing. */
#pragma once

#include "edge/tally.h"
#include "run/launch.h"
#include "run/monitor/supervise.h"

typedef struct RunBudget RunBudget;

/* Starts the tally for this sandbox of the run of `record`, from what earlier ones used. */
RunBudget *run_budget_new(const char *state, const Launch *launch, const Record *record,
                          GError **error);

/* For the edge: the tally's descriptor, and the model usage so far, or NULL. Both are borrowed. */
int run_budget_tally_fd(const RunBudget *budget);
json_t *run_budget_usage(const RunBudget *budget);

/* Counts the time and the disk that were used before towards the limits of `sandbox`, which has not
 * started. Fails, and notes the limit in `record`, if one of them leaves nothing. */
bool run_budget_charge(RunBudget *budget, Sandbox *sandbox, Record *record, GError **error);

/* Starts a thread's clock, and returns the task that keeps its time in the tally. For any other run
 * the task does nothing. */
Task run_budget_start(RunBudget *budget);

/* Stores the exact time, once the sandbox has ended. */
void run_budget_stop(RunBudget *budget);

/* `budget` may be NULL. */
void run_budget_free(RunBudget *budget);
