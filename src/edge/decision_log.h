/* The edge's record of what it allowed, refused and failed to deliver. Each decision becomes a line
 * of JSON in the run's network log, and is counted in the run's tally (tally.h). The first
 * refusal of each kind is also sent to the supervisor, which shows it to the user at once. Every
 * part of the edge that decides on a request, a tunnel or a DNS query calls this.
 *
 * Hosts and paths are chosen by the sandbox, so they are cut short and secrets in them are
 * hidden. */
#pragma once

#include "edge/decide/refusal.h"
#include "edge/proxy.h"

typedef struct DecisionLog DecisionLog;

typedef struct {
    const char *host;       /* printable ASCII */
    uint16_t port;          /* 0 for a name lookup */
    Span method;            /* empty if there was no request */
    Span target;            /* its query is never logged */
    const char *credential; /* the name of the credential that was added, or NULL */
    const Refusal *refusal; /* NULL if the request was allowed */
    const char *tunnel;     /* for a connection that is copied unread, the tunnel's kind */
} DecisionLogEntry;

/* Appends lines to `log_fd`, and tells the supervisor of refusals on `channel`. No value in
 * `secrets`, of Secret, is ever written. If the log cannot be written, the edge stops. */
DecisionLog *decision_log_new(Proxy *proxy, int log_fd, int channel, const GPtrArray *secrets);

/* Logs and counts one decision. */
void decision_log_add(DecisionLog *log, const DecisionLogEntry *entry);

/* Logs a request or tunnel whose outcome may be reported more than once, such as one that is
 * allowed and later fails. It is logged as allowed at most once, and always before a failure.
 * *is_recorded is the caller's state for that request, and starts false. */
void decision_log_add_outcome(DecisionLog *log, const DecisionLogEntry *entry, bool *is_recorded);

/* Writes out the lines that are still buffered. */
void decision_log_finish(DecisionLog *log);

/* Overwrites each of the run's secrets in `text` with asterisks. */
void decision_log_hide(const DecisionLog *log, GString *text);
