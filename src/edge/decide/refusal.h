/* The reason why the edge did not let a request through, and the HTTP response that says so. Any
 * part of the edge may make a Refusal. Its message reaches the client in the sandbox, the network
 * log and the run's closing summary, so it must hold no secret. No I/O. */
#pragma once

#include "door/route.h"
#include "http/head.h"
#include "http/host.h"

typedef enum {
    REFUSAL_MALFORMED,
    REFUSAL_TOO_LARGE,            /* the request's head is over its limit */
    REFUSAL_UNSUPPORTED,          /* CONNECT or TRACE */
    REFUSAL_ADDRESS_LITERAL,      /* the host is an IP address */
    REFUSAL_HOST_MISMATCH,        /* the Host field disagrees with the connection */
    REFUSAL_HOST,                 /* no rule allows the host */
    REFUSAL_PORT,                 /* the host is allowed, but not this port */
    REFUSAL_ROUTE,                /* the host is allowed, but not this method or path */
    REFUSAL_READ_ONLY,            /* the host is allowed only for downloads */
    REFUSAL_NOT_LOCKED,           /* the package is in no committed lockfile */
    REFUSAL_FOREIGN_CREDENTIAL,   /* the request has a credential that is not the run's */
    REFUSAL_CREDENTIAL_SCOPE,     /* the run's credential may not go with this request */
    REFUSAL_DOOR,                 /* a rule of the door forbids the request */
    REFUSAL_MCP,                  /* the MCP message or tool is not allowed */
    REFUSAL_NOT_APPROVED,         /* the request needed an approval, and got none */
    REFUSAL_BUDGET,               /* the run has spent its budget for the model */
    REFUSAL_LOGIN,                /* the agent's login has expired and cannot be renewed */
    REFUSAL_PRIVATE_ADDRESS,      /* the host resolves to no public address */
    REFUSAL_PARENT_PROXY,         /* this machine's own HTTP proxy gave no tunnel */
    REFUSAL_UPSTREAM_CERTIFICATE, /* the edge does not trust the server's certificate */
    REFUSAL_UNTRUSTED_BY_CLIENT,  /* the client does not trust the edge's certificate */
    REFUSAL_UNSCRUBBABLE,         /* the response cannot be searched for the credential */
    /* These two are failures of a request that was allowed, and no decision of the policy. */
    REFUSAL_UPSTREAM_FAILED,
    REFUSAL_CUT_OFF, /* the edge ended the client's connection or stream */
} RefusalKind;

typedef struct {
    RefusalKind kind;
    char *message; /* quotes no path, query or field value; at most a name, such as a package's */
    char *allow;   /* the value for --allow that would let the request through, or NULL */
} Refusal;

/* Sets *refusal, which is zeroed or holds an earlier refusal. Always returns false, so that a check
 * can end with `return refuse(...)`. */
bool refuse(Refusal *refusal, RefusalKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Sets refusal->allow to the rule that allows `host` on `port`. */
void refusal_suggest(Refusal *refusal, const Host *host, uint16_t port);

/* Sets *refusal for a host that no rule names, with a suggestion for --allow if one would help. */
void refuse_host(Refusal *refusal, const Host *host, uint16_t port);

void refusal_clear(Refusal *refusal);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Refusal, refusal_clear)

/* Whether the request was allowed and then broke down, as opposed to being forbidden. */
static inline bool refusal_is_failure(const Refusal *refusal)
{
    return refusal->kind >= REFUSAL_UPSTREAM_FAILED;
}

/* The fixed word for `kind` in the record and the log, such as "host_not_allowed". */
const char *refusal_reason(RefusalKind kind);

/* Fills in the empty head `response` with the answer to a refused request, and returns the body,
 * which borrows from `response`. `what` is the request's method and URL. `route` says whether the
 * client expects an error in the JSON form of GitHub's API. `takes_rules` is as in Proxy. */
Span refusal_respond(const Refusal *refusal, const char *what, const DoorRoute *route,
                     bool takes_rules, HttpHead *response);
