/* Where the edge asks for approvals. It never waits, so it runs in the supervisor's own loop. */
#pragma once

#include "run/monitor/supervise.h"
#include "state/approval.h"

typedef struct Desk Desk;

/* Borrows `approvals`. */
Desk *desk_new(const Approvals *approvals, GError **error);

/* The edge's end of the channel. */
int desk_edge_fd(const Desk *desk);

Chore desk_chore(Desk *desk);

/* Withdraws what still waits. `desk` may be NULL. */
void desk_free(Desk *desk);
