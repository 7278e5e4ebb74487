/* Why a request does not go through. The same words reach the client, the log and the summary. */
#pragma once

#include "door/route.h"
#include "http/head.h"
#include "http/host.h"

typedef enum {
    REFUSAL_MALFORMED,
    REFUSAL_TOO_LARGE,
    REFUSAL_UNSUPPORTED,
    REFUSAL_ADDRESS_LITERAL,
    REFUSAL_HOST_MISMATCH,
    REFUSAL_HOST,
    REFUSAL_PORT,
    REFUSAL_ROUTE,
    REFUSAL_READ_ONLY,
    REFUSAL_NOT_LOCKED,
    REFUSAL_FOREIGN_CREDENTIAL,
    REFUSAL_CREDENTIAL_SCOPE,
    REFUSAL_DOOR,
    REFUSAL_MCP,
    REFUSAL_NOT_APPROVED,
    REFUSAL_BUDGET,
    REFUSAL_LOGIN,
    REFUSAL_PRIVATE_ADDRESS,
    REFUSAL_PARENT_PROXY,
    REFUSAL_UPSTREAM_CERTIFICATE,
    REFUSAL_UNTRUSTED_BY_CLIENT,
    REFUSAL_UNSCRUBBABLE,
    /* These two are failures of a request that was allowed, and no decision of the policy. */
    REFUSAL_UPSTREAM_FAILED,
    REFUSAL_CUT_OFF, /* the edge ended the client's connection or stream */
} RefusalKind;

typedef struct {
    RefusalKind kind;
    char *message; /* no path, query or field value; at most a name, such as a package's */
    char *allow;   /* the value for --allow that would let it through, or NULL */
} Refusal;

/* Is false: `return refuse(...)`. */
bool refuse(Refusal *refusal, RefusalKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Sets `allow`. */
void refusal_suggest(Refusal *refusal, const Host *host, uint16_t port);

/* For a host that no rule names. */
void refuse_host(Refusal *refusal, const Host *host, uint16_t port);

void refusal_clear(Refusal *refusal);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Refusal, refusal_clear)

static inline bool refusal_is_failure(const Refusal *refusal)
{
    return refusal->kind >= REFUSAL_UPSTREAM_FAILED;
}

/* The fixed word in the record. */
const char *refusal_reason(RefusalKind kind);

/* Fills in `response` and returns its body, which borrows from it. `what` is the method and URL.
 * `route` says whether the client expects an error in GitHub's shape. */
Span refusal_respond(const Refusal *refusal, const char *what, const DoorRoute *route,
                     HttpHead *response);
