/* The supervisor's end of the channel on which the edge asks for a person's approval of a request
 * (edge/protocol.h). The service stores each question where `postern approve` and the dashboard can
 * answer it (state/approval.h), and tells the edge the decision. The edge's messages are untrusted.
 * The service never blocks, so it runs in the supervisor's event loop. */
#pragma once

#include "run/monitor/supervise.h"
#include "state/approval.h"

typedef struct ApprovalService ApprovalService;

/* Creates the channel. Borrows `approvals`, which says where the run's questions are stored. */
ApprovalService *approval_service_new(const Approvals *approvals, GError **error);

/* Returns the edge's end of the channel, which the service still owns. */
int approval_service_edge_fd(const ApprovalService *service);

/* Returns the task through which supervise() runs the service. */
Task approval_service_task(ApprovalService *service);

/* Withdraws the questions that have no answer yet. `service` may be NULL. */
void approval_service_free(ApprovalService *service);
