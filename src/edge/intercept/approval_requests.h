/* Asks a person to approve a request that the edge is holding. The question goes to the
 * supervisor's approval service, which shows it and sends back the decision; edge/protocol.h has
 * the messages. held_call.c calls this. What is shown comes from the sandbox, so it is bounded, and
 * the run's secrets are hidden in the body. */
#pragma once

#include "edge/proxy.h"

typedef struct ApprovalRequests ApprovalRequests;

/* Starts to listen on EDGE_FD_APPROVALS. The result lasts as long as the process. */
ApprovalRequests *approval_requests_new(Proxy *proxy);

/* One question. The caller sets `decided` and `owner`, and zeroes the rest. */
typedef struct {
    /* `why` is NULL if the request was approved, and otherwise the reason why it was not. */
    void (*decided)(void *owner, const char *why);
    void *owner;
    json_int_t serial;
    GList waiting;
} ApprovalRequest;

/* Asks for approval of the action that `what` describes, with the request body `input`. The
 * approval covers exactly those two together. `kind` is "request", "tool" or "command". `decided`
 * may be called before this returns. */
void approval_requests_ask(ApprovalRequests *approvals, ApprovalRequest *request, const char *kind,
                           const char *what, Span input);

/* Withdraws the question, if it is still waiting. Its `decided` is not called afterwards. */
void approval_requests_withdraw(ApprovalRequests *approvals, ApprovalRequest *request);
