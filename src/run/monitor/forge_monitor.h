/* The supervisor's side of the door: a thread that runs the edge's errands one at a time, while the
 * supervisor goes on watching the sandbox. edge/protocol.h has the errands.
 *
 * In the run's scratch directory it keeps the bearer's hash, and a socket for `postern credential`.
 * The sandbox sees neither. */
#pragma once

#include "edge/client.h"
#include "run/plan/parts.h"
#include "state/approval.h"

typedef struct ForgeMonitor ForgeMonitor;

typedef struct {
    const char *state;
    const Policy *policy;
    const GPtrArray *parts; /* of Part; the first is the run itself */
    json_t *forge_settings;
    const char *project;     /* whose repositories are followed, or NULL */
    const char *config_path; /* where it is defined; NULL for the usual file */
    const Observer *observer;
    const Approvals *approvals;
} ForgeMonitorOptions;

/* Borrows what the options point to, but for the parts' records, which it copies. */
ForgeMonitor *forge_monitor_new(const ForgeMonitorOptions *options, GError **error);

/* For the edge. */
const EdgeDoor *forge_monitor_door(const ForgeMonitor *monitor);

/* Once the sandbox has been cloned, since that cannot be done with a thread about. */
bool forge_monitor_start(ForgeMonitor *monitor, GError **error);

/* Interrupts the errand at hand, and revokes the bearer and the token. `clerk` may be NULL. */
void forge_monitor_free(ForgeMonitor *monitor);
