/* Counts a run's network decisions by host, port and reason. The edge counts as it decides. The
 * supervisor counts again, from the edge's tally (tally.h), and so checks it. No I/O.
 *
 * The result is the record's "network" object:
 *   {"allowed": [{"host", "port", "requests"}],
 *    "denied":  [{"host", "port", "requests", "reason", "message", "allow"}],
 *    "failed":  [{"host", "port", "requests", "reason", "message"}]}
 * NetworkDecision explains the members. */
#pragma once

#include "base/json.h"

enum {
    /* The most entries in each of the three lists. Further hosts are counted together, as
     * "(others)". */
    NETWORK_COUNTS_MAX = 1000
};

/* The highest count, which JavaScript still reads exactly. */
#define NETWORK_COUNT_MAX ((1LL << 53) - 1)

/* The reason that is given when the edge refuses a request that the coding agent is known to make
 * and to do without. Such a refusal is not shown to the user. */
#define NETWORK_NOT_NEEDED "not_needed"

/* The reasons that put an entry under "failed". Any other puts it under "denied". */
#define NETWORK_UPSTREAM_FAILED "upstream_failed"
#define NETWORK_CUT_OFF "cut_off"

typedef struct {
    const char *host;
    int port;            /* 0 where only a name was looked up */
    const char *reason;  /* a fixed word from refusal_reason(); NULL if the request was allowed */
    const char *message; /* the reason as a sentence */
    const char *allow;   /* the value for --allow that would let the request through, or NULL */
} NetworkDecision;

/* Returns "allowed", "denied" or "failed". This names the list that `item` is counted in, and is
 * the "decision" of its line in the log. */
const char *network_decision_name(const NetworkDecision *item);

typedef struct NetworkCounts NetworkCounts;

NetworkCounts *network_counts_new(void);
void network_counts_free(NetworkCounts *counts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NetworkCounts, network_counts_free)

/* Adds `requests` to the count for the item's host, port and reason. Returns the entry that has
 * the count, borrowed. */
json_t *network_counts_add(NetworkCounts *counts, const NetworkDecision *item, json_int_t requests);

/* Adds one entry, or one parsed log line, that another process wrote. If that makes a new entry,
 * returns it, borrowed; otherwise NULL. Malformed input is ignored. */
json_t *network_counts_add_json(NetworkCounts *counts, json_t *entry);

/* Returns the "network" object for the entries or the decisions in `lines`, one on each line. */
json_t *network_counts_of_lines(Span lines);

/* Returns a new reference to the object {"allowed", "denied", "failed"}. It is not a copy, so later
 * additions show in it. */
json_t *network_counts_to_json(const NetworkCounts *counts);
