/* The forge monitor is the supervisor's side of the door. The edge can only read from a forge such
 * as GitHub. It sends each push or API write to the monitor, which does not trust the edge, checks
 * the request again, and carries it out. The monitor also renews the edge's read-only token.
 * edge/protocol.h lists the requests.
 *
 * The monitor serves one request at a time, in a POSIX thread, so that the supervisor can go on
 * watching the sandbox. In the run's scratch directory, which the sandbox cannot see, it keeps a
 * socket for `postern credential` and the hash of the bearer: the token that git and gh in the
 * sandbox present to the door. */
#pragma once

#include "edge/client.h"
#include "run/plan/parts.h"
#include "state/approval.h"

typedef struct ForgeMonitor ForgeMonitor;

typedef struct {
    const char *state; /* the path of Postern's state directory */
    const Policy *policy;
    const GPtrArray *parts; /* of Part: the run's repositories */
    json_t *forge_settings; /* see forge/client.h */
    /* The run's project, or NULL. When the project's repositories change in the config file, the
     * run's access changes with them. */
    const char *project;
    const char *config_path; /* of that file; NULL for the usual one */
    const Observer *observer;
    const Approvals *approvals;
} ForgeMonitorOptions;

/* Creates the monitor without starting it. Borrows what the options point to, except for the parts'
 * records, which it copies. */
ForgeMonitor *forge_monitor_new(const ForgeMonitorOptions *options, GError **error);

/* Returns the descriptors that the edge needs to talk to the monitor, for EdgeOptions. */
const EdgeDoor *forge_monitor_door(const ForgeMonitor *monitor);

/* Starts the monitor's thread. Call this only after the sandbox is created, because the sandbox
 * cannot be cloned from a process that has several threads. */
bool forge_monitor_start(ForgeMonitor *monitor, GError **error);

/* Interrupts the request in progress, and revokes the bearer and the read-only token. `monitor` may
 * be NULL. */
void forge_monitor_free(ForgeMonitor *monitor);
