/* The decision log, its tally, and word to the supervisor of what was blocked. */
#pragma once

#include "edge/decide/refusal.h"
#include "edge/proxy.h"

typedef struct Journal Journal;

typedef struct {
    const char *host;       /* printable ASCII */
    uint16_t port;          /* 0 for a name lookup */
    Span method;            /* empty if there was no request */
    Span target;            /* its query is never logged */
    const char *credential; /* a name, or NULL */
    const Refusal *refusal; /* NULL if it went through */
    const char *tunnel;     /* its kind, if this is a connection whose bytes are not read */
} JournalEntry;

/* No value in `secrets` is ever written. A log that cannot be written is fatal to `proxy`. */
Journal *journal_new(Proxy *proxy, int log_fd, int channel, const GPtrArray *secrets);

void journal_add(Journal *journal, const JournalEntry *entry);

/* For a request or a tunnel, at each turn of its fate. It is recorded as allowed once at most, and
 * a failure always follows that record. *is_recorded starts false. */
void journal_add_outcome(Journal *journal, const JournalEntry *entry, bool *is_recorded);

/* Writes out what is batched, and returns the tally. */
json_t *journal_finish(Journal *journal);

/* Stars out the run's secrets. */
void journal_hide(const Journal *journal, GString *text);
