/* The edge's line to the supervisor's desk, where approvals are asked for. edge/protocol.h has the
 * messages. */
#pragma once

#include "edge/proxy.h"

typedef struct ApprovalRequests ApprovalRequests;

ApprovalRequests *approval_requests_new(Proxy *proxy);

/* Starts zeroed, but for the two fields at the top. `why` is NULL if it was approved. */
typedef struct {
    void (*decided)(void *owner, const char *why);
    void *owner;
    json_int_t serial;
    GList waiting;
} ApprovalRequest;

/* The approval is for `what` and `input` together. `decided` may be called before this returns. */
void approval_requests_ask(ApprovalRequests *approvals, ApprovalRequest *request, const char *kind,
                           const char *what, Span input);

/* Nothing is called after this. */
void approval_requests_withdraw(ApprovalRequests *approvals, ApprovalRequest *request);
