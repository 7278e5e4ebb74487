/* The decision log, its tally, and word to the supervisor of what was blocked. */
#pragma once

#include "edge/decide/refusal.h"
#include "edge/proxy.h"

typedef struct DecisionLog DecisionLog;

typedef struct {
    const char *host;       /* printable ASCII */
    uint16_t port;          /* 0 for a name lookup */
    Span method;            /* empty if there was no request */
    Span target;            /* its query is never logged */
    const char *credential; /* a name, or NULL */
    const Refusal *refusal; /* NULL if it went through */
    const char *tunnel;     /* its kind, if this is a connection whose bytes are not read */
} DecisionLogEntry;

/* No value in `secrets` is ever written. A log that cannot be written is fatal to `proxy`. */
DecisionLog *decision_log_new(Proxy *proxy, int log_fd, int channel, const GPtrArray *secrets);

void decision_log_add(DecisionLog *log, const DecisionLogEntry *entry);

/* For a request or a tunnel, at each turn of its fate. It is recorded as allowed once at most, and
 * a failure always follows that record. *is_recorded starts false. */
void decision_log_add_outcome(DecisionLog *log, const DecisionLogEntry *entry, bool *is_recorded);

/* Writes out what is batched, and returns the tally. */
json_t *decision_log_finish(DecisionLog *log);

/* Stars out the run's secrets. */
void decision_log_hide(const DecisionLog *log, GString *text);
