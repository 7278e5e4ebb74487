/* Where the edge asks for approvals. It never waits, so it runs in the supervisor's own loop. */
#pragma once

#include "run/monitor/supervise.h"
#include "state/approval.h"

typedef struct ApprovalService ApprovalService;

/* Borrows `approvals`. */
ApprovalService *approval_service_new(const Approvals *approvals, GError **error);

/* The edge's end of the channel. */
int approval_service_edge_fd(const ApprovalService *desk);

Task approval_service_task(ApprovalService *desk);

/* Withdraws what still waits. `desk` may be NULL. */
void approval_service_free(ApprovalService *desk);
